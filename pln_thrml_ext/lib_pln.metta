; The names of upstream PLN (trueagi-io/PLN), with sampled strengths.
!(import! &self top:pln_thrml_ext)

!(thrml-define &self Truth_Deduction)
(@doc Truth_Deduction (@desc "(Truth_Deduction A B C AB BC) is A→C, or (stv 1 0) if the premises are inconsistent"))
!(thrml-define &self Truth_Induction)
(@doc Truth_Induction (@desc "(Truth_Induction A B C BA BC) is A→C"))
!(thrml-define &self Truth_Abduction)
(@doc Truth_Abduction (@desc "(Truth_Abduction A B C AB CB) is A→C"))
!(thrml-define &self Truth_ModusPonens)
(@doc Truth_ModusPonens (@desc "(Truth_ModusPonens A AB) is B"))
!(thrml-define &self Truth_SymmetricModusPonens)
(@doc Truth_SymmetricModusPonens (@desc "(Truth_SymmetricModusPonens A AB) is B, where AB is a similarity"))
!(thrml-define &self Truth_Revision)
(@doc Truth_Revision (@desc "(Truth_Revision X Y) pools two independent estimates"))
!(thrml-define &self Truth_Negation)
(@doc Truth_Negation (@desc "(Truth_Negation X) is (Not X)"))
!(thrml-define &self Truth_inversion)
(@doc Truth_inversion (@desc "(Truth_inversion B AB) is B→A by a heuristic that keeps the strength"))
!(thrml-define &self Truth_equivalenceToImplication)
(@doc Truth_equivalenceToImplication (@desc "(Truth_equivalenceToImplication A B AB) is A→B, where AB is an equivalence"))
!(thrml-define &self Truth_transitiveSimilarity)
(@doc Truth_transitiveSimilarity (@desc "(Truth_transitiveSimilarity A B C AB BC) is the similarity of A and C"))
!(thrml-define &self Truth_evaluationImplication)
(@doc Truth_evaluationImplication (@desc "(Truth_evaluationImplication A B C AB AC) is the predicate C of B, from the predicate A of B and A→C"))

(= (Truth_c2w $confidence) (/ $confidence (- 1.0 $confidence)))
(= (Truth_w2c $weight) (- 1.0 (/ 1.0 (+ $weight 1.0))))
(= (Truth_or $x $y) (- (+ $x $y) (* $x $y)))

!(thrml-define &self |-)
(@doc |-
  (@desc "Every conclusion that one rule draws from one premise, or from two in either order")
  (@params ((@param "X, as (TERM (stv s c))") (@param "Y, which may be left out")))
  (@return "(TERM (stv s c)) for each conclusion"))

!(thrml-define &self |~)
(@doc |~
  (@desc "Another name for |-")
  (@params ((@param "X") (@param "Y, which may be left out")))
  (@return "(TERM (stv s c)) for each conclusion"))

!(thrml-define &self PLN.Query)
(@doc PLN.Query
  (@desc "(PLN.Query KB TERM) searches backwards from TERM for its most confident proof")
  (@params ((@param "KB, a space or a tuple of sentences") (@param "More sentences, if there are six arguments")
            (@param "TERM") (@param "maxsteps, optional; above 100 it widens the search")
            (@param "taskqueuesize, optional and unused") (@param "beliefqueuesize, optional and unused")))
  (@return "((stv s c) (ids…)), or () if there is no proof. With variables, (MATCH (stv s c) (ids…)) for each"))

!(thrml-define &self PLN.Derive)
(@doc PLN.Derive
  (@desc "Derives forwards, combining the most confident task with the beliefs at each step")
  (@params ((@param "TASKS, a tuple of sentences") (@param "BELIEFS, another")
            (@param "The number of the first step, if there are six arguments") (@param "maxsteps, optional")
            (@param "taskqueuesize, optional") (@param "beliefqueuesize, optional")))
  (@return "(TASKS BELIEFS) after the last step"))

(= (PLN.Config.MaxSteps) 100)
(= (PLN.Config.TaskQueueSize) 10)
(= (PLN.Config.BeliefQueueSize) 100)

; PeTTaChainer's names (rTreutlein/PeTTaChainer). compileadd is in the main module.
!(thrml-define &self set-base-rate)
(@doc set-base-rate
  (@desc "States a base rate in one named knowledge base, in place of an earlier one")
  (@params ((@param "NAME") (@param "PATTERN") (@param "TRUTH, as (STV strength confidence)")))
  (@return "()"))

!(thrml-define &self query)
(@doc query
  (@desc "Answers from the joint model. In (Assuming FACTS GOAL), the facts are given")
  (@params ((@param "STEPS, a whole number, which is unused") (@param "KB, such as a name used in compileadd")
            (@param "QUESTION, as (: $proof TERM $tv)")))
  (@return "(: (evidence ids…) TERM (STV s c)) for each match that evidence reaches"))

; What programs written for PeTTa take for granted.
!(thrml-define &self test)
(@doc test
  (@desc "Compares two results: strengths within 0.005, and other numbers within 0.00001")
  (@params ((@param "ACTUAL") (@param "EXPECTED")))
  (@return "True, or an Error that shows both"))

(= (append $first $second) (union-atom $first $second))
