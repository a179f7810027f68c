; Every rule once. A comment that starts with => gives the answer, which a test checks.
!(import! &self pln_thrml_ext)

; Rain is likely, and rain makes the grass wet. Is the grass wet?
!(thrml-mp (stv 0.8 0.9) (stv 0.9 0.85))  ; => (stv 0.724 0.765)

; Base rates: how common each kind of thing is.
(= (STV cat) (stv 0.1 0.9))
(= (STV dog) (stv 0.15 0.9))
(= (STV pet) (stv 0.3 0.9))
(= (STV fed) (stv 0.4 0.9))
(= (STV furry) (stv 0.2 0.9))

; Cats are pets and pets are fed. Are cats fed?
!(thrml-deduction (STV cat) (STV pet) (STV fed) (stv 0.8 0.9) (stv 0.95 0.9))  ; => (stv 0.793 0.616)

; Cats are pets and dogs are pets. Are cats dogs?
!(thrml-abduction (STV cat) (STV dog) (STV pet) (stv 0.8 0.9) (stv 0.9 0.9))  ; => (stv 0.364 0.583)

; Cats are furry and cats are pets. Are furry things pets?
!(thrml-induction (STV furry) (STV pet) (STV cat) (stv 0.9 0.9) (stv 0.8 0.9))  ; => (stv 0.494 0.583)

; Cats are pets. Are pets cats?
!(thrml-inversion (STV cat) (STV pet) (stv 0.8 0.9))  ; => (stv 0.267 0.706)

; Two witnesses disagree.
!(thrml-revision (stv 0.8 0.5) (stv 0.4 0.5))  ; => (stv 0.6 0.667)

; Calls nest, and work inside your own rules.
(= (unless $fact $link) (thrml-mp (thrml-negation $fact) $link))
!(unless (stv 0.8 0.9) (stv 0.9 0.85))  ; => (stv 0.196 0.765)
