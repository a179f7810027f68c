; Upstream PLN's PLN.Query, over sentences with evidence ids.
!(import! &self pln_thrml_ext:lib_pln)

(= (STV otter) (stv 0.02 0.9))
(= (STV mammal) (stv 0.2 0.9))
(= (STV swimmer) (stv 0.3 0.9))
(= (STV breather) (stv 0.5 0.9))

(= (kb)
   ((Sentence ((Inheritance otter mammal) (stv 1.0 0.95)) (1))
    (Sentence ((Inheritance mammal breather) (stv 1.0 0.95)) (2))
    (Sentence ((Inheritance otter swimmer) (stv 0.95 0.9)) (3))
    (Sentence ((Inheritance Olla otter) (stv 1.0 0.9)) (4))
    (Sentence ((Implication (And (Inheritance $x breather) (seen-diving $x)) (holds-breath $x))
               (stv 0.95 0.9)) (5))
    (Sentence ((seen-diving Olla) (stv 0.9 0.8)) (6))))

; Deduction. The answer lists the sentences that it rests on.
!(PLN.Query (kb) (Inheritance otter breather))  ; => ((stv 1.0 0.9025) (1 2))

; Induction: what do otters tell about mammals?
!(PLN.Query (kb) (Inheritance mammal swimmer))  ; => ((stv 0.353 0.448) (1 3))

; A rule with a variable, one of whose premises must itself be deduced.
!(PLN.Query (kb) (holds-breath Olla))  ; => ((stv 0.857 0.5) (1 2 4 5 6))

!(PLN.Query (kb) (Inheritance otter stone))  ; => ()

; One step at a time.
!(|- ((Inheritance otter mammal) (stv 1.0 0.95)))  ; => ((Inheritance mammal otter) (stv 0.1 0.513))
