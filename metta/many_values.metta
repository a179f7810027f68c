; A variable with three values, and knowledge learned from a table.
!(import! &self pln_thrml_ext)

(OneOf sky (clear grey storm))
((Is sky clear) (stv 0.5 0.9))
((Is sky grey) (stv 0.35 0.9))
((Implication (Is sky storm) late) (CTV (stv 0.8 0.9) (stv 0.02 0.9)))

; The storm has the probability that remains.
!(thrml-query &self (Is sky storm))  ; => (stv 0.15 0.9)
!(thrml-query &self (Is sky storm) (given late))  ; => (stv 0.876 0.947)

!(bind! &learned (thrml-learn "data/commute.csv"))
!(thrml-query &learned late (given (Is sky storm)))  ; => (stv 0.75 0.808)
