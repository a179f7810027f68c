; Questions to one joint model of a knowledge base.
!(import! &self pln_thrml_ext)
!(bind! &house (thrml-load "data/house.metta"))

!(thrml-query &house alarm)  ; => (stv 0.016 0.895)

; Evidence flows back from an effect to its causes.
!(thrml-query &house burglary (given call))  ; => (stv 0.247 0.92)

; An earthquake explains the call away.
!(thrml-query &house burglary (given call quake))  ; => (stv 0.03 0.92)
