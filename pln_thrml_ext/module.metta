; The public operations. This folder must have no __init__.py, or hyperon would ignore this file.
!(import! &self pln_thrml_stub)

; For lib_pln. Importing the stub a second time would give it settings of its own.
(: thrml-define (-> %Undefined% Atom %Undefined%))
(= (thrml-define $space $name) (thrml-define! $space $name))

!(thrml-define! &self thrml-mp)
(@doc thrml-mp
  (@desc "Modus ponens: from A and A→B, samples P(B). P(B | not A) is the background setting")
  (@params ((@param "A, as (stv strength confidence)") (@param "AB, the link A→B")))
  (@return "The stv of B"))

!(thrml-define! &self thrml-deduction)
(@doc thrml-deduction
  (@desc "Deduction: from A→B and B→C, samples P(C | A)")
  (@params ((@param "The base rate of A, as (stv strength confidence)")
            (@param "The base rate of B") (@param "The base rate of C")
            (@param "AB, the link A→B") (@param "BC, the link B→C")))
  (@return "The stv of A→C"))

!(thrml-define! &self thrml-abduction)
(@doc thrml-abduction
  (@desc "Abduction: from A→C and B→C, samples P(B | A)")
  (@params ((@param "The base rate of A, as (stv strength confidence)")
            (@param "The base rate of B")
            (@param "The base rate of C. If left out, it follows from B, BC and the background")
            (@param "AC, the link A→C") (@param "BC, the link B→C")))
  (@return "The stv of A→B"))

!(thrml-define! &self thrml-induction)
(@doc thrml-induction
  (@desc "Induction: from C→A and C→B, samples P(B | A)")
  (@params ((@param "The base rate of A, as (stv strength confidence)")
            (@param "The base rate of B") (@param "The base rate of C")
            (@param "CA, the link C→A") (@param "CB, the link C→B")))
  (@return "The stv of A→B"))

!(thrml-define! &self thrml-inversion)
(@doc thrml-inversion
  (@desc "Inversion by Bayes' rule: from A→B, samples P(A | B)")
  (@params ((@param "The base rate of A, as (stv strength confidence)")
            (@param "The base rate of B") (@param "AB, the link A→B")))
  (@return "The stv of B→A"))

!(thrml-define! &self thrml-revision)
(@doc thrml-revision
  (@desc "Revision: pools two independent estimates of one statement by their evidence weights")
  (@params ((@param "X, as (stv strength confidence)") (@param "Y, the other estimate")))
  (@return "The pooled stv"))

!(thrml-define! &self thrml-negation)
(@doc thrml-negation
  (@desc "Negation: strength 1 − s, with the same confidence")
  (@params ((@param "X, as (stv strength confidence)")))
  (@return "The stv of (Not X)"))

!(thrml-define! &self thrml-set!)
(@doc thrml-set!
  (@desc "Changes a setting for all later calls")
  (@params ((@param "seed, tolerance, background, backend or chip")
            (@param "In turn: a whole number; a standard error; a probability; auto, gibbs, stock, exact or tsu; (Chip (rows 100) …)")))
  (@return "()"))

!(thrml-define! &self thrml-report)
(@doc thrml-report
  (@desc "Shows how a result was reached")
  (@params ((@param "A rule call, such as (thrml-mp A AB)")))
  (@return "(Report (stv s c) (stderr e) (samples n) …), with the spins, biases and couplings"))

!(thrml-define! &self thrml-dtv)
(@doc thrml-dtv
  (@desc "Carries the premises' uncertainty, as Beta distributions, through a rule call")
  (@params ((@param "A rule call, which may nest others")))
  (@return "The stv of the Beta with the conclusion's mean and variance"))

!(thrml-define! &self thrml-kb)
(@doc thrml-kb
  (@desc "Makes an empty space of any size, for match, add-atom, remove-atom and queries")
  (@params ())
  (@return "The space"))

!(thrml-define! &self thrml-load)
(@doc thrml-load
  (@desc "Reads the atoms of a .metta file into a space of any size, and runs nothing")
  (@params ((@param "The file's name as a string, from the program's folder")))
  (@return "The space"))

!(thrml-define! &self thrml-learn)
(@doc thrml-learn
  (@desc "Learns base rates, and links along a tree, from a table of values")
  (@params ((@param "The name of a CSV file as a string, from the program's folder")))
  (@return "A space that holds the statements"))

!(thrml-define! &self thrml-save)
(@doc thrml-save
  (@desc "Writes a knowledge base as a .metta file. A failure leaves the old file as it was")
  (@params ((@param "KB, a space or a tuple of sentences") (@param "The file's name as a string")))
  (@return "()"))

!(thrml-define! &self thrml-observe)
(@doc thrml-observe
  (@desc "Adds a statement with a fresh evidence id, so that each observation counts")
  (@params ((@param "KB, a space") (@param "TERM") (@param "TRUTH, as (stv strength confidence)")))
  (@return "()"))

!(thrml-define! &self thrml-query)
(@doc thrml-query
  (@desc "Samples the joint model of all the knowledge that bears on a term")
  (@params ((@param "KB, a space or a tuple of sentences") (@param "TERM")
            (@param "(given X (Not Y) …), which may be left out")))
  (@return "(stv s c)"))

!(thrml-define! &self thrml-conclusions)
(@doc thrml-conclusions
  (@desc "Answers every match of a pattern that evidence reaches, from one sampling run")
  (@params ((@param "KB, a space or a tuple of sentences") (@param "PATTERN")
            (@param "(given X (Not Y) …), which may be left out")))
  (@return "(TERM (stv s c)) for each"))

!(thrml-define! &self thrml-count)
(@doc thrml-count
  (@desc "Adds up the strengths of the matches that evidence reaches")
  (@params ((@param "KB, a space or a tuple of sentences") (@param "PATTERN")
            (@param "(given X (Not Y) …), which may be left out")))
  (@return "The expected number of true matches"))

!(thrml-define! &self thrml-explain)
(@doc thrml-explain
  (@desc "Answers as thrml-query does, and shows the statements used and those set aside")
  (@params ((@param "KB, a space or a tuple of sentences") (@param "TERM")
            (@param "(given X (Not Y) …), which may be left out")))
  (@return "(Report (stv s c) … (used …) (set-aside …) (conflicts …) (strengths …))"))

!(thrml-define! &self thrml-infer!)
(@doc thrml-infer!
  (@desc "Stores every conclusion as (Sentence (TERM (stv s c)) (thrml-inferred ids…)), replacing earlier ones")
  (@params ((@param "KB, a space")))
  (@return "()"))

!(thrml-define! &self compileadd)
(@doc compileadd
  (@desc "Adds (InKB NAME STATEMENT) to &self. Statements under different names stay apart")
  (@params ((@param "NAME, of a knowledge base") (@param "STATEMENT")))
  (@return "()"))
