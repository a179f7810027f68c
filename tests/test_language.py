"""Guards, quantifiers, families and induction, in the joint model and in proofs alike."""

import tomllib
from functools import partial
from pathlib import Path

import pytest
from test_joint_cases import answer_to, check

import pln_thrml
from pln_thrml import KnowledgeBase, LimitError, PLNError
from pln_thrml.joint import instances
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.reader import read_term
from pln_thrml.knowledge.statements import parse
from pln_thrml.knowledge.terms import show
from pln_thrml.proofs.search import prove_matches
from pln_thrml.settings import DEFAULTS

CASES = tomllib.loads(Path(__file__).with_name("language.toml").read_text())["case"]
EXACT = DEFAULTS.changed({"backend": "exact"})


def sure(*terms):
    return "".join(f"({term} (stv 1 1))\n" for term in terms)


def rule(antecedent, consequent, strength=1):
    return f"((Implication {antecedent} {consequent}) (stv {strength} 0.9))\n"


def statements_of(base):
    return [statement for atom in base for statement in parse(atom)]


def proved(base, pattern):
    found = prove_matches(Knowledge(statements_of(base)), read_term(pattern), EXACT)
    return {show(term): conclusion for term, conclusion in found}


def true_matches(text, pattern):
    """Those on which listing, asking and proving must all agree."""
    base = KnowledgeBase(text)
    listed, by_proof = base.conclusions(pattern), proved(base, pattern)
    true = {term for term, found in listed.items() if found.strength > 0.5}
    assert {term for term, found in by_proof.items() if found.strength > 0.5} == true
    for term in true:
        assert KnowledgeBase(text).query(term).strength == pytest.approx(listed[term].strength)
    return true


def both(text, term):
    """The strength, on which the joint model and a proof must agree."""
    base = KnowledgeBase(text)
    strength = base.query(term).strength
    assert base.prove(term, backend="exact").strength == pytest.approx(strength, abs=1e-6)
    return pytest.approx(strength, abs=1e-4)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case_before_and_after_saving(case, tmp_path):
    written = KnowledgeBase(case["kb"])
    written.save(tmp_path / "saved.metta")
    for base in written, pln_thrml.load(tmp_path / "saved.metta"):
        for ask in case["ask"]:
            if ask.get("error"):
                with pytest.raises(PLNError, match=r":\d+: MapDist is not supported"):
                    answer_to(ask, base, "auto")
            else:
                check(ask, answer_to(ask, base, "auto"), 1e-4)


AGES = sure("(age Al 9)", "(age Bo 17)", "(age Cy 70.5)", "(age Di unknown)")


@pytest.mark.parametrize("template", ["(And (age $p $n) {})", "(Premises {} (age $p $n))"])
@pytest.mark.parametrize(
    ("guard", "names"),
    [
        ("(< $n 17)", "Al"),
        ("(<= $n 17)", "Al Bo"),
        ("(> $n 17)", "Cy"),
        ("(>= $n 17.0)", "Bo Cy"),
        ("(== $n 17.0)", "Bo"),
        ("(!= $p Bo)", "Al Cy Di"),
        ("(Not (GreaterThan $n 17))", "Al Bo"),
        ("(Or (< $n 10) (> $n 65))", "Al Cy"),
        ("(Not (And (> $n 10) (< $n 65)))", "Al Cy"),
        ("(> (* 2 (+ $n 1)) 35)", "Bo Cy"),
        ("(Compute % ($n 3) -> 0)", "Al"),
        ("(Not (Compute % ($n 3) -> 0))", "Bo Cy"),
        ("(Compute NotEqual ($p Al) -> True)", "Bo Cy Di"),
        ("(And (> $m 20) (Compute * ($k 2) -> $m) (Compute + ($n 1) -> $k))", "Bo Cy"),
        ("(Not (> (/ 1 (- $n 9)) 5))", "Bo Cy"),
        ("(> (pow $n (pow $n (pow $n $n))) 0)", ""),
        ("(> (sqrt (- 10 $n)) 0)", "Al"),
    ],
)
def test_a_guard_selects_wherever_it_stands(template, guard, names):
    text = AGES + rule(template.format(guard), "(picked $p)")
    assert true_matches(text, "(picked $p)") == {f"(picked {name})" for name in names.split()}


@pytest.mark.parametrize(
    ("antecedent", "names"),
    [
        ("(And (age $p $n) (Or (vip $p) (> $n 65)))", "Al Cy"),
        ("(And (age $p $n) (Not (And (banned $p) (> $n 10))))", "Al Cy"),
        ("(Exists ($n) (And (age $p $n) (> $n 10)))", "Bo Cy"),
        ("(And (large $n) (age $p $n))", "Cy"),
        ("(And (next $n $m) (age $p $n) (== $m 18))", "Bo"),
    ],
)
def test_guards_among_other_premises(antecedent, names):
    text = sure("(age Al 9)", "(age Bo 17)", "(age Cy 70)", "(vip Al)", "(banned Bo)")
    text += "((banned Cy) (stv 0 1))" + rule(antecedent, "(picked $p)")
    text += rule("(> $n 65)", "(large $n)") + rule("(Compute + ($n 1) -> $m)", "(next $n $m)")
    assert true_matches(text, "(picked $p)") == {f"(picked {name})" for name in names.split()}


def test_a_guard_ends_a_recursion():
    text = sure("(count 0)") + rule(
        "(And (count $n) (< $n 3) (Compute + ($n 1) -> $m))", "(count $m)"
    )
    assert true_matches(text, "(count $n)") == {f"(count {n})" for n in range(4)}


def test_counting_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(instances, "MAX_STEPS", 2000)
    text = sure("(count 0)") + rule("(And (count $n) (Compute + ($n 1) -> $m))", "(count $m)")
    with pytest.raises(LimitError, match="narrow it"):
        KnowledgeBase(text).conclusions("(count $n)")


def test_a_guard_prunes_the_search(monkeypatch):
    monkeypatch.setattr(instances, "MAX_STEPS", 5000)
    text = sure(*[f"(size n{n} {n})" for n in range(100)])
    text += rule("(And (size $a $n) (size $b $m) (< $n 1))", "(pair $a $b)")
    assert len(KnowledgeBase(text).conclusions("(pair $a $b)")) == 100


@pytest.mark.parametrize("guard", ["(> $n 65)", "(Not (< $n 65))", "(Compute > ($n 65) -> True)"])
def test_the_second_half_of_a_table_holds_where_its_guard_fails(guard):
    link = f"(Implication (And (age $p $n) {guard}) (frail $p))"
    table = f"({link} (CTV (STV 0.6 0.9) (STV 0.1 0.9)))"
    base = KnowledgeBase(sure("(age Al 9)", "(age Cy 70)") + table)
    strengths = [base.query(f"(frail {name})").strength for name in ("Al", "Cy")]
    assert strengths == pytest.approx([0.1, 0.6])


def test_guards_without_variables():
    text = sure("a") + rule("(And a (> 3 2))", "b", 0.8) + rule("(And a (> 2 3))", "c")
    assert both(text, "b") == 0.8
    assert both(text, "(And a (< 1 2))") == both(text, "(> 3 2)") == 1
    base = KnowledgeBase(text)
    assert (base.query("c").confidence, base.prove("c")) == (0, None)
    assert tuple(base.query("(> 2 3)")) == (0, 1)
    with pytest.raises(PLNError, match="never holds"):
        base.query("b", given="(> 2 3)")


def test_a_comparison_of_names_may_be_stated():
    text = sure("(GreaterThan whale cow)", "(GreaterThan cow hen)")
    text += rule("(And (GreaterThan $a $b) (GreaterThan $b $c))", "(GreaterThan $a $c)")
    assert both(text, "(GreaterThan whale hen)") == 1


def test_equal_numbers_are_one_piece_of_evidence():
    base = KnowledgeBase("((size box 2) (stv 0.8 0.5)) ((size box 2.0) (stv 0.8 0.5))")
    assert tuple(base.query("(size box 2)")) == pytest.approx((0.8, 0.5))


@pytest.mark.parametrize("strength", ["(/ 1 0)", "(pow 9 (pow 9 9))", "(+ 1 1)", "(mine 1)"])
def test_a_truth_value_that_comes_to_no_probability_is_refused(strength):
    with pytest.raises(PLNError, match="the strength of rain"):
        KnowledgeBase(f"(rain (stv {strength} 0.9))")


KNOWS = "((knows Al Bo) (stv 0.8 0.9)) ((knows Al Cy) (stv 0.6 0.9)) ((knows Di Al) (stv 1 0.9))"


def test_exists_is_the_or_of_its_witnesses():
    text = KNOWS + rule("(Exists ($y) (knows $x $y))", "(social $x)", 0.6)
    assert both(text, "(Exists ($y) (knows Al $y))") == 0.92
    assert both(text, "(Not (Exists ($y) (knows Al $y)))") == 0.08
    assert both(text, "(social Al)") == 0.92 * 0.6 + 0.08 * 0.02
    assert true_matches(text, "(social $x)") == {"(social Al)", "(social Di)"}
    assert true_matches(text, "(Exists ($y) (knows $x $y))") == {
        f"(Exists ($y) (knows {name} $y))" for name in ("Al", "Di")
    }


def test_exists_keeps_its_variables_to_itself():
    nested = "(And (named $y) (Exists ($y) (And (knows Di $y) (Exists ($z) (knows $y $z)))))"
    assert true_matches(KNOWS + sure("(named Ed)") + rule(nested, "(p $y)"), "(p $y)") == {"(p Ed)"}


def test_exists_denied_given_and_without_a_witness():
    lonely = rule("(And (person $x) (Not (Exists ($y) (knows $x $y))))", "(lonely $x)")
    base = KnowledgeBase(KNOWS + sure("(person Al)", "(person Bo)") + lonely)
    assert base.query("(lonely Bo)").strength == 1
    assert base.query("(lonely Al)", background=0).strength == pytest.approx(0.08)
    assert tuple(base.query("(Exists ($y) (knows Bo $y))")) == (0.02, 0)
    given = base.query("(knows Al Bo)", given="(Exists ($y) (knows Al $y))")
    assert given.strength == pytest.approx(0.8 / 0.92)


def test_evidence_flows_back_through_exists():
    text = KNOWS + rule("(Exists ($y) (knows Al $y))", "social") + "(social (stv 0 1))"
    assert KnowledgeBase(text).query("(knows Al Bo)").strength == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    "consequent",
    ["(Conclusions (owns $x $c) (cat $c))", "(Exists ($c) (And (owns $x $c) (cat $c)))"],
)
def test_someone_is_the_same_in_each_conclusion_and_differs_by_subject(consequent):
    text = sure("(witch Al)", "(witch Bo)") + rule("(witch $x)", consequent)
    text += rule("(And (owns $x $c) (owns $y $c) (!= $x $y))", "(shares $x)")
    assert len(true_matches(text, "(cat $c)")) == 2
    assert true_matches(text, "(shares $x)") == set()
    assert KnowledgeBase(text).query("(Exists ($c) (And (owns Al $c) (cat $c)))").strength == 1


def test_exists_as_a_fact_names_nobody():
    text = "((Exists ($x) (spy $x)) (stv 0.7 0.9))" + sure("(person Al)")
    assert both(text, "(Exists ($x) (spy $x))") == 0.7
    (spy,) = true_matches(text, "(spy $x)")
    assert spy.startswith("(spy (Someone ")


def test_for_all_keeps_a_variable_of_the_conclusion_general():
    text = sure("rain", "(thing hat)") + "((ForAll ($x) (Implication rain (wet $x))) (stv 0.9 0.9))"
    assert both(text, "(wet hat)") == 0.9
    assert both(text, "(ForAll ($y) (Implication rain (wet $y)))") == 0.9
    base = KnowledgeBase(text)
    again = KnowledgeBase(" ".join(show(found.atom()) for found in statements_of(base)))
    assert again.query("(wet hat)").strength == pytest.approx(0.9)


def test_bi_implication_works_both_ways_and_can_be_asked():
    text = sure("(tame Al)", "(calm Bo)") + "((BiImplication (tame $x) (calm $x)) (stv 0.8 0.9))"
    assert both(text, "(calm Al)") == both(text, "(tame Bo)") == 0.8
    assert both(text, "(BiImplication (tame $y) (calm $y))") == 0.8
    assert both("((BiImplication a b) (stv 0.8 0.9))", "(BiImplication b a)") == 0.8


def test_a_variable_consequent():
    text = sure("(says Al rain)", "(says Al (Not snow))", "(says Al (says Bo (wet hat)))")
    text += rule("(says $who $p)", "$p", 0.9) + rule("(wet $x)", "(ruined $x)")
    assert both(text, "rain") == 0.9
    assert true_matches(text, "(ruined $x)") == {"(ruined hat)"}
    base = KnowledgeBase(text)
    assert base.query("snow").strength < 0.11
    assert base.prove("snow", backend="exact").strength < 0.11


def test_a_variable_consequent_may_be_a_formula():
    text = sure("(says Al (And (p a) (q a)))", "(says Al (Implication (q a) r))")
    base = KnowledgeBase(text + rule("(says Al $p)", "$p") + rule("(p $x)", "(s $x)"))
    assert base.query("r").strength == base.conclusions("(s $x)")["(s a)"].strength == 1


def test_a_family_has_one_value_for_each_member():
    text = "(OneOf (place $p) (home work)) ((Is (place Al) home) (stv 0.3 0.9))"
    text += "((Is (place Bo) home) (stv 0.8 0.9))" + rule("(Is (place $p) work)", "(busy $p)")
    base = KnowledgeBase(text)
    found = {term: c.strength for term, c in base.conclusions("(busy $p)", background=0).items()}
    assert found == pytest.approx({"(busy Al)": 0.7, "(busy Bo)": 0.2})
    assert base.conclusions()["(Is (place Bo) work)"].strength == pytest.approx(0.2)
    with pytest.raises(PLNError, match="has no value moon"):
        base.query("(Is (place Al) moon)")
    with pytest.raises(PLNError, match="two OneOfs that differ"):
        KnowledgeBase(text + "(OneOf (place Al) (home away))").query("(busy Al)")


@pytest.mark.parametrize("arguments", ["{}", "(List {} fish)"])
@pytest.mark.parametrize("kind", ["Implication", "Inheritance"])
def test_evaluations_follow_predicates_and_concepts(kind, arguments):
    cat, tom = arguments.format("cat"), arguments.format("Tom")
    text = sure(f"(Evaluation eats {cat})", "(Inheritance Tom cat)", f"({kind} eats likes)")
    assert true_matches(text, "(Evaluation $p $x)") == {
        f"(Evaluation {predicate} {who})" for predicate in ("eats", "likes") for who in (cat, tom)
    }


def test_what_is_stated_of_a_subject_is_an_exception():
    text = sure("(Inheritance Pingu penguin)", "(Inheritance penguin bird)")
    text += "((Evaluation flies bird) (stv 0.9 0.9)) ((Evaluation flies penguin) (stv 0 0.9))"
    assert both(text, "(Evaluation flies bird)") == 0.9
    assert both(text, "(Evaluation flies Pingu)") == 0.02


def test_a_link_between_predicates_counts_once_for_a_subject():
    text = sure("(Evaluation hums cat)", "(Inheritance Tom cat)") + rule("hums", "calm", 0.6)
    assert both(text, "(Evaluation calm Tom)") == 0.6


def test_an_evaluation_is_evidence_of_what_implies_it():
    text = "((Evaluation hums Tib) (stv 0.5 0.9)) ((Evaluation calm Tib) (stv 0 0.99))"
    assert KnowledgeBase(text + rule("hums", "calm")).query("(Evaluation hums Tib)").strength < 0.1


RAVENS = sure(*[f"(Member r{n} raven)" for n in range(5)], "(Member coal black)")
RAVENS += sure("(Member r0 black)", "(Inheritance r1 black)", "(Member r2 black)")
RAVENS += sure("(Member r3 (Not black))")


def test_induction_counts_the_subjects_known_at_both_ends():
    base, link = KnowledgeBase(RAVENS), "(Inheritance raven black)"
    pattern = "(Inheritance raven $x)"
    for found in base.query(link), base.conclusions(pattern)[link], proved(base, pattern)[link]:
        assert (*found, found.method) == (0.75, 0.8, "counting")
    assert len(base.explain(link).used) == 8


def test_a_stated_link_is_not_induced():
    link = "(Inheritance raven black)"
    assert both(f"{RAVENS} ({link} (stv 0.3 0.5))", link) == 0.3


@pytest.mark.parametrize(
    ("statement", "form"),
    [
        (rule("(FoldAll (size $r $n) $n 0 + -> $t)", "(total $t)"), "FoldAll"),
        (rule("(And (size $r $n) (Compute mine ($n) -> $t))", "(total $t)"), "Compute with mine"),
        (rule("(And (spread $t) (GreaterThan $t 1))", "(total $t)"), "PointMass"),
        (rule("(And (size $r $t) (ForAll ($x) (size $x $t)))", "(total $t)"), "ForAll"),
        ("(: t (total 2) (NatDist ((1 0.5) (2 0.5))))", "NatDist"),
    ],
)
def test_only_a_question_that_needs_an_unsupported_form_is_refused(statement, form, tmp_path):
    path = tmp_path / "rooms.metta"
    path.write_text(
        sure("(size den 2)", "(spread (PointMass 2))") + statement + rule("(total $t)", "done")
    )
    base = pln_thrml.load(path)
    for ask in base.query, base.prove, base.conclusions:
        with pytest.raises(PLNError, match=rf"rooms.metta:3: .*{form}.* is not supported"):
            ask("done")
        assert ask("(size den 2)")
    if form != "PointMass":  # which only shows once its variable is bound
        (finding,) = base.check()
        assert finding.statements[0].line == 3


@pytest.mark.parametrize("guard", ["(> $n 1)", "(Not (> $n 1))"])
def test_a_guard_that_nothing_binds_is_an_error(guard):
    base = KnowledgeBase(sure("(person Al)") + rule(f"(And (person $p) {guard})", "(old $p)"))
    for ask in base.query, base.prove:
        with pytest.raises(PLNError, match=r"<text>:2: no premise gives a value"):
            ask("(old Al)")


def test_premises_and_conclusions_can_be_asked():
    text = sure("(a)") + rule("(Premises (a))", "(Conclusions (b) (c))", 0.9)
    assert both(text, "(Implication (Premises (a)) (Conclusions (b)))") == 0.9
    assert KnowledgeBase(text).query("(Conclusions (b) (c))").strength == pytest.approx(0.81)


def test_a_stated_implication_is_a_premise():
    link = "(Implication (Premises (a)) (Conclusions (b)))"
    assert both(sure(link) + rule(f"(Premises {link})", "(Conclusions (c))", 0.9), "(c)") == 0.9


def test_a_pattern_may_hold_guards():
    pattern = "(And (p $x) (Compute + ($x 1) $y) (p $y))"
    found = true_matches(sure("(p 1)", "(p 2)", "(p 4)"), pattern)
    assert found == {"(And (p 1) (Compute + (1 1) 2) (p 2))"}
    base = KnowledgeBase(sure("(p 1)"))
    found = base.conclusions("(Compute / (6 2) -> $x)")
    assert tuple(found["(Compute / (6 2) -> 3)"]) == (1, 1)
    for ask in base.conclusions, partial(proved, base):
        with pytest.raises(PLNError, match=r"nothing gives a value to the \$y"):
            ask("(And (p $x) (> $y $x))")


def test_a_rule_that_is_not_stated_cannot_be_asked():
    base = KnowledgeBase(rule("(a $x)", "(b $x)", 0.7) + rule("(b $x)", "(c $x)"))
    assert base.conclusions("(Implication (a $y) (b $y))").popitem()[1].strength == 0.7
    with pytest.raises(PLNError, match="ask about one instance"):
        base.conclusions("(Implication (a $x) (c $x))")


def test_a_fact_that_an_unsupported_rule_concludes_stops_no_other_question():
    text = sure("(room den)", "(big den)", "x") + rule("x", "y")
    text += rule("(And (room $r) (MapDist f (size $r $d) $d -> $e))", "(big $r)")
    assert both(text, "y") == 1


def test_a_proof_finds_every_witness():
    text = "".join(f"((knows Al n{n}) (stv 0.001 0.9))" for n in range(1000))
    assert both(text, "(Exists ($y) (knows Al $y))") == 1 - 0.999**1000


def test_a_rule_with_only_guards_has_its_own_confidence():
    base = KnowledgeBase(rule("(> $n 65)", "(large $n)") + rule("(large 70)", "old"))
    assert tuple(base.query("(large 70)")) == pytest.approx((1, 0.9))
    assert tuple(base.query("old")) == pytest.approx((1, 0.81))
    assert base.query("(large 7)").confidence == 0


def test_links_between_predicates_may_deny_join_and_have_two_halves():
    text = sure("(Evaluation hums Tib)", "(Evaluation naps Tib)", "(Member Tib cat)")
    text += "((Evaluation bites Tib) (stv 0 1))" + sure("(Evaluation purrs cat)")
    text += rule("(And hums naps)", "calm", 0.8) + rule("hums", "(Not angry)")
    text += "((Implication bites feared) (CTV (STV 0.9 0.9) (STV 0.3 0.9)))"
    assert both(text, "(Evaluation calm Tib)") == 0.8
    assert both(text, "(Evaluation angry Tib)") == 0
    assert both(text, "(Evaluation feared Tib)") == 0.3
    assert both(text, "(Evaluation purrs Tib)") == 1
