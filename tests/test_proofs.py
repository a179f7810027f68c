"""Proof search, against PLN's formulas worked out by hand and by enumeration."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_within_errors, pair
from reference import Reference

from benchmarks import knowledge_bases as shapes
from benchmarks.knowledge_bases import base_rate, fact, link
from benchmarks.measure import compilations
from pln_thrml import KnowledgeBase, LimitError
from pln_thrml.proofs import search


def prove(statements, term):
    return KnowledgeBase(shapes.text(statements)).prove(term, backend="exact")


@given(st.integers(0, 2**32), st.integers(2, 14))
def test_a_path_of_links_in_any_directions_is_a_markov_chain(seed, size):
    rng = np.random.default_rng(seed)
    rates = rng.uniform(0.3, 0.5, size)
    statements = [f"(= (STV c{n}) (stv {rate} 0.9))" for n, rate in enumerate(rates)]
    expected = np.array([0.0, 1.0])
    for n in range(size - 1):
        (a, b), strength = rng.permutation([n, n + 1]), rng.uniform(0.1, 0.6)
        statements += [link(f"c{a}", f"c{b}", strength=strength), link(f"c{n}", f"aside{n}")]
        table = pair(rates[a], rates[b], strength)
        table = table if a == n else table.T
        expected = expected @ (table / table.sum(axis=1, keepdims=True))
    proved = KnowledgeBase(shapes.text(rng.permutation(statements))).prove(
        f"(Inheritance c0 c{size - 1})"
    )
    assert_within_errors(proved.strength, proved.stderr, expected[1])
    assert len(proved.evidence) == size - 1


def test_without_base_rates_the_background_holds_and_there_is_no_converse():
    links = [link("a", "b", strength=0.8), link("b", "c")]
    assert tuple(prove(links, "(Inheritance a c)")) == pytest.approx((0.724, 0.72 * 0.81))
    siblings = [*links, link("z", "b"), link("a", "y"), link("p", "q", "Implication"), fact("q")]
    for term in "(Inheritance b a)", "(Inheritance a z)", "p":
        assert prove(siblings, term) is None
    assert prove(siblings, "(Inheritance b y)").method == "counting"  # from the one subject, a


@pytest.mark.parametrize("count", [2, 30])
def test_independent_proofs_are_revised(count):
    links = [link(*ends) for n in range(count) for ends in [("a", f"m{n}"), (f"m{n}", "z")]]
    weight = count * 0.6561 / (1 - 0.6561)
    assert tuple(prove(links, "(Inheritance a z)")) == pytest.approx((0.812, weight / (weight + 1)))


def test_proofs_that_share_a_statement_are_not_revised():
    implies = [link(*ends, "Implication") for ends in ["ab", "ac", "bz", "cz"]]
    assert len(prove([fact("a"), *implies], "z").evidence) == 3


def test_a_cycle_does_not_support_itself():
    cycle = [link(*ends, "Implication") for ends in ["ab", "bc", "ca"]]
    assert prove(cycle, "a") is None
    assert tuple(prove([fact("a"), *cycle], "a")) == (0.9, 0.9)


def test_inconsistent_premises_prove_nothing():
    rates = [f"(= (STV {name}) (stv {s} 0.9))" for name, s in [("a", 0.1), ("b", 0.9), ("c", 0.1)]]
    assert prove([*rates, link("a", "b"), link("b", "c")], "(Inheritance a c)") is None


A, B = fact("a", 0.8), fact("b", 0.5)


@pytest.mark.parametrize(
    ("statements", "term", "strength"),
    [
        ([A], "(Not a)", 0.2),
        ([A, B, link("(And a b)", "z", "Implication")], "z", 0.372),
        ([A, B, link("(Premises a (Not b))", "(Conclusions y z)", "Implication")], "z", 0.372),
        ([A, B, link("(Or a b never)", "z", "Implication")], "z", 0.812),
        ([A, link("a", "(Not z)", "Implication")], "z", 0.276),
        ([A, "((Implication a z) (CTV (STV 0.9 0.9) (STV 0.5 0.9)))"], "z", 0.82),
        ([A, link("z", "a", "Similarity", 0.5)], "z", 0.46),
        ([A, link("z", "a", "Equivalence", 0.6)], "z", 0.604),
        ([fact("(p a)", 0.8), link("(q $x)", "(p $x)", "Equivalence", 0.6)], "(q a)", 0.604),
        ([link("b", "a", "Similarity", 0.6)], "(Similarity a b)", 0.6),
        ([A, link("a", "(Implication x y)", "Implication")], "(Implication x y)", 0.724),
        ([link("m", "a", "Member"), link("a", "b"), link("b", "c")], "(Member m c)", 0.73456),
        ([fact("(p $x)"), link("(p $y)", "(q $y)", "Implication")], "(q a)", 0.812),
        ([fact("(p $x)"), link("(p $y)", "z", "Implication")], "z", 0.812),
        ([fact("(p a)"), link("(p $y)", "z", "Implication")], "z", 0.812),
        ([link("(p $y)", "z", "Implication")], "(Implication (p $x) z)", 0.9),
        (
            [
                *[link("rex", "dog"), link("dog", "pet"), fact("(barks rex)", 1)],
                link("(And (IsA $x pet) (barks $x))", "z", "Implication"),
            ],
            "z",
            0.7346,
        ),
        (
            [
                link("rex", "dog"),
                link("(Inheritance $x dog)", "(Inheritance $x warm)", "Implication"),
                link("warm", "hungry"),
            ],
            "(Inheritance rex hungry)",
            0.7346,
        ),
    ],
)
def test_connectives_and_variables(statements, term, strength):
    assert prove(statements, term).strength == pytest.approx(strength, abs=1e-4)


def implies(a, b, strength=0.9):
    return link(a, b, "Implication", strength)


def table(a, b, if_true, if_false):
    return f"((Implication {a} {b}) (CTV (STV {if_true} 0.9) (STV {if_false} 0.9)))"


def true(*terms):
    return [fact(term, 1) for term in terms]


TEST = table("ill", "positive", 0.95, 0.05)
BIRDS = [implies("penguin", "bird", 1), implies("bird", "flies"), implies("penguin", "flies", 0.05)]
ROWS = {"a b": 0.95, "a (Not b)": 0.9, "(Not a) b": 0.3, "(Not a) (Not b)": 0.001}
SAME_AS_THE_JOINT_MODEL = {
    "a base rate is a prior": ([base_rate("ill", 0.01), TEST, *true("positive")], "ill"),
    "a fact is a prior": ([fact("ill", 0.01), TEST, *true("positive")], "ill"),
    "an effect is absent": ([base_rate("ill", 0.5), TEST, fact("positive", 0)], "ill"),
    "two effects": (
        [base_rate("ill", 0.01), TEST, table("ill", "pale", 0.8, 0.1), *true("positive", "pale")],
        "ill",
    ),
    "an effect of an effect": (
        [base_rate("ill", 0.1), TEST, table("positive", "told", 0.9, 0.1), *true("told")],
        "ill",
    ),
    "two effects of one cause": (
        [base_rate("ill", 0.1), TEST, table("ill", "pale", 0.8, 0.1), *true("positive")],
        "pale",
    ),
    "a predicted effect is no evidence": (
        [fact("ill", 0.1), TEST, implies("bad", "positive"), *true("bad")],
        "ill",
    ),
    "the converse of a table": ([base_rate("ill", 0.01), TEST], "(Implication positive ill)"),
    "a chain of tables": ([table("a", "ill", 0.5, 0.1), TEST], "(Implication a positive)"),
    "a false antecedent": ([fact("ill", 0), TEST], "positive"),
    "the consequent's base rate": ([B, base_rate("z", 0.4), implies("b", "z")], "z"),
    "both base rates": (
        [fact("a", 0.5), base_rate("a", 0.2), base_rate("z", 0.5), implies("a", "z")],
        "z",
    ),
    "a similarity between base rates": (
        [*true("a"), base_rate("a", 0.2), base_rate("z", 0.5), link("a", "z", "Similarity", 0.3)],
        "z",
    ),
    "a full table": ([A, B, *[implies(f"(And {row})", "z", s) for row, s in ROWS.items()]], "z"),
    "causes add up": ([A, B, implies("a", "z"), implies("b", "z", 0.6)], "z"),
    "a weak cause": ([*true("a", "b"), implies("a", "z", 1), implies("b", "z", 0.03)], "z"),
    "a certain link prevails": (
        [*true("a", "b"), implies("a", "z", 0.95), implies("b", "(Not z)", 1)],
        "z",
    ),
    "an exception": ([*BIRDS, *true("penguin", "bird")], "flies"),
    "a possible exception": ([*BIRDS, fact("penguin", 0.3), *true("bird")], "flies"),
    "a rule that holds through its exception": ([*BIRDS, fact("penguin", 0.5)], "flies"),
    "an exception that does not apply": ([*BIRDS, fact("penguin", 0), *true("bird")], "flies"),
    "an exception to an exception": (
        [*BIRDS, implies("pilot", "penguin", 1), implies("pilot", "flies", 0.7), *true("pilot")],
        "flies",
    ),
    "a longer conjunction": ([*true("a"), B, implies("a", "z"), implies("(And a b)", "z", 0)], "z"),
    "an observation": ([*true("a"), implies("a", "z", 1), fact("z", 0)], "z"),
    "the negation of an exception": (
        [*true("a", "b"), implies("a", "(Not z)"), implies("(And a b)", "z", 1)],
        "(Not z)",
    ),
    "a stated disjunction": ([*true("(Or a b)"), fact("a", 0)], "(Or a b)"),
    "its parts in another order": ([*true("(Or a b)"), fact("a", 0.6)], "(Or b a)"),
}


@pytest.mark.parametrize("name", SAME_AS_THE_JOINT_MODEL)
def test_a_proof_agrees_with_the_joint_model(name):
    statements, term = SAME_AS_THE_JOINT_MODEL[name]
    proved = prove(statements, term)
    expected = Reference(shapes.text(statements)).query(term)
    assert proved.strength == pytest.approx(expected, abs=0.015)
    assert proved.confidence > 0.1


@pytest.mark.parametrize("also", [[], [link("Pingu", "bird", strength=1)]], ids=["", "a bird too"])
@pytest.mark.parametrize("rates", [[], [base_rate("$x", 0.3)]], ids=["", "base rates"])
@pytest.mark.parametrize(
    "exception",
    [
        link("penguin", "flier", strength=0),
        link("penguin", "(Not flier)", strength=1),
        link("Pingu", "flier", strength=0),
        link("Pingu", "(Not flier)", strength=1),
        implies("(Inheritance $x penguin)", "(Not (Inheritance $x flier))", 1),
    ],
)
def test_an_exception_holds_in_any_spelling_and_for_what_follows(exception, rates, also):
    kinds = [("Pingu", "penguin"), ("penguin", "bird"), ("bird", "flier"), ("flier", "winged")]
    statements = [*[link(*ends, strength=1) for ends in kinds], exception, *rates, *also]
    flies = prove(statements, "(Inheritance Pingu flier)")
    assert flies.strength == pytest.approx(0, abs=0.001)
    assert flies.confidence > 0.8
    winged = prove(statements, "(Inheritance Pingu winged)")
    assert winged is None or winged.strength < 0.03 or winged.confidence < 0.1


def test_a_predicate_is_inherited_from_the_nearest_concept():
    statements = [
        link(*ends, strength=1) for ends in [("P", "pen"), ("P", "bird"), ("pen", "bird")]
    ]
    statements += [fact("(Evaluation fly (List bird))"), fact("(Evaluation fly (List pen))", 0)]
    assert prove(statements, "(Evaluation fly (List P))").strength < 0.03


def test_an_exception_is_found_among_many_rules():
    unused = [implies(f"a{n}", "flies") for n in range(3000)]
    assert prove([*unused, *BIRDS, *true("bird", "penguin")], "flies").strength < 0.051


def test_evidence_against_counts_as_much_as_evidence_for():
    statements = [link("Kim", group, strength=1) for group in ("quaker", "hawk")]
    statements += [link("quaker", "pacifist"), link("hawk", "pacifist", strength=0.1)]
    assert prove(statements, "(Inheritance Kim pacifist)").strength == pytest.approx(0.5)


def test_an_instance_that_fails_is_no_evidence_against():
    statements = [table("(And (owns $p $c) (car $c))", "(drives $p)", 1, 0), fact("(car hat)", 0)]
    statements += true("(owns Al jeep)", "(car jeep)", "(owns Al hat)")
    assert prove(statements, "(drives Al)").strength == 1


def test_instances_add_up_but_are_no_surer_than_their_rule():
    met = true(*[f"(met Al p{n})" for n in range(200)])
    proved = prove([implies("(met $x $y)", "(ill $x)", 0.03), *met], "(ill Al)")
    assert tuple(proved) == pytest.approx((1 - 0.98 * (0.97 / 0.98) ** 200, 0.9))


@pytest.mark.parametrize(
    "links",
    [[implies("ill", "positive")], [TEST, implies("bad", "positive"), *true("bad")]],
    ids=["no second half", "another cause"],
)
def test_a_diagnosis_is_unconfident_if_the_effect_may_have_other_causes(links):
    assert prove([base_rate("ill", 0.05), *links, *true("positive")], "ill").confidence <= 0.1001


def test_a_rule_with_variables_diagnoses_its_subject():
    rule = table("(ill $p)", "(positive $p)", 0.95, 0.05)
    proved = prove([base_rate("(ill $p)", 0.01), rule, *true("(positive Al)")], "(ill Al)")
    assert tuple(proved) == pytest.approx((0.0095 / 0.059, 0.6 * 0.9**3))


def test_a_chain_is_inverted_as_a_whole():
    rates = [base_rate(f"c{n}", 0.01 * 2**n) for n in range(5)]
    links = [link(f"c{n}", f"c{n + 1}", strength=1) for n in range(4)]
    proved = prove([*rates, *links], "(Inheritance c4 c0)")
    assert tuple(proved) == pytest.approx((1 / 16, 0.6 * 0.9**5))


def test_one_false_instance_does_not_show_that_none_holds():
    rule = implies("(And (person $x) (Not (owes $x $y)))", "(free $x)")
    assert (
        prove([rule, *true("(person a)", "(owes a b)"), fact("(owes a c)", 0)], "(free a)") is None
    )


def test_a_false_part_does_not_refute_a_disjunction():
    assert prove([fact("a", 0)], "(Or a unknown)") is None
    concluded = [fact("a", 0.3), *true("z"), implies("z", "(Or a b)")]
    assert prove(concluded, "(Or a b)").strength == pytest.approx(0.9)


@pytest.mark.parametrize("effort", [1, search.EFFORT])
@pytest.mark.parametrize("seed", range(25))
def test_the_order_of_statements_does_not_matter(seed, effort):
    rng = random.Random(seed)
    names = [f"c{n}" for n in range(rng.choice([4, 8, 30]))]
    strengths = [0, 0.1, 0.6, 0.6, 0.9, 1]  # few, so that proofs tie
    statements = [fact(name, rng.choice(strengths)) for name in rng.sample(names, 3)]
    statements += [base_rate(name, 0.4) for name in names if rng.random() < 0.6]
    for _ in range(3 * len(names)):
        a, b, c = rng.sample(names, 3)
        ends = [(a, b), (a, b), (a, f"(Not {b})"), (f"({rng.choice(['And', 'Or'])} {a} {c})", b)]
        ends += [(f"(Inheritance $x {a})", f"(Inheritance $x {b})")]
        kind = rng.choice(["Inheritance", "Inheritance", "Similarity", "Equivalence"])
        statements += [
            implies(*rng.choice(ends), rng.choice(strengths)),
            link(c, a, kind, rng.choice(strengths)),
        ]
    bases = [KnowledgeBase(shapes.text(rng.sample(statements, len(statements)))) for _ in range(2)]
    a, b, c = rng.sample(names, 3)
    for term in a, b, f"(Inheritance {a} {b})", f"(Implication {b} {c})", f"(Similarity {a} {c})":
        first, second = (base.prove(term, effort, backend="exact") for base in bases)
        assert first == second


def test_a_result_names_its_method():
    base = KnowledgeBase(shapes.text([A, implies("a", "z")]))
    stated, derived = base.prove("a"), base.prove("z")
    assert (stated.method, stated.samples, base.prove("z", backend="exact").method) == (
        "exact",
        0,
        "exact",
    )
    assert derived.samples > 0
    assert derived.method != "exact"


def test_one_rule_serves_several_steps_of_a_proof():
    rule = link("(And (knows $a $b) (told $a))", "(told $b)", "Implication", 1.0)
    known = [fact(term, 1.0) for term in ["(told x)", "(knows x y)", "(knows y z)", "(knows z x)"]]
    assert tuple(prove([rule, *known], "(told z)")) == pytest.approx((1.0, 0.9**5))


@pytest.mark.parametrize(
    ("text", "term", "length"),
    [
        (shapes.taxonomy(5000), f"(Inheritance c5000 c{shapes.above(5000, 5)})", 5),
        (shapes.rated_hub(5000), "(Inheritance c1 c2)", 2),
        (shapes.chain(1500), "(Inheritance c0 c1500)", 1500),
        (shapes.chain(1500, "Implication"), "c1500", 1501),
        (shapes.dense_cycles(12), "(Inheritance c0 c11)", 20),
        (shapes.many_rules(300), "(Inheritance it c0)", 5),
    ],
    ids=["taxonomy", "hub", "chain", "modus ponens", "cycles", "rules"],
)
def test_large_shapes(text, term, length):
    proved = KnowledgeBase(text).prove(term, backend="exact")
    assert proved.confidence > 0
    assert len(proved.evidence) >= length


def test_new_questions_compile_nothing():
    base = KnowledgeBase(shapes.taxonomy(2000))
    for levels in 2, 5:
        base.prove(f"(Inheritance c2000 c{shapes.above(2000, levels)})")
    with compilations() as compiled:
        for n in range(1, 40):
            base.add(link(f"new{n}", f"c{n * 50}"))
            assert base.prove(f"(Inheritance new{n} c{shapes.above(n * 50, n % 3 + 1)})")
    assert not compiled


def test_a_search_that_is_cut_short_is_not_called_no_proof(monkeypatch):
    monkeypatch.setattr(search, "MAX_STEPS", 500)
    for text, term in [
        (shapes.chain(900), "(IsA c0 c900)"),
        (shapes.chain(900, "Implication"), "c900"),
    ]:
        with pytest.raises(LimitError, match="limit of 500 steps"):
            KnowledgeBase(text).prove(term)


@pytest.mark.parametrize("grown", ["(f $x)", "(f $x $x)"])
def test_endless_terms_are_refused_and_the_rule_is_named(grown):
    with pytest.raises(LimitError, match=r"rule \(Implication \(p \(f .*limit"):
        prove([link(f"(p {grown})", "(p $x)", "Implication")], "(p a)")


@pytest.mark.parametrize(
    ("term", "strength"),
    [
        ("(Is (place Al) away)", 0.1),
        ("(And (Is (place Al) home) (Is (place Al) work))", 0),
        ("(Or (Is (place Al) home) (Is (place Al) work))", 0.9),
        ("(And (Is (place Al) home) (Not (Is (place Al) work)))", 0.7),
        ("(Or (Not (Is (place Al) home)) (Not (Is (place Al) work)))", 1),
        ("(Or (Is (place Al) home) rain (Is (place Al) work))", 0.95),
        ("(And (Is (place Al) home) (Is (place Bo) work))", 0.35),
    ],
)
def test_the_values_of_a_one_of_exclude_each_other(term, strength):
    statements = [
        "(OneOf (place $p) (home work away))",
        fact("(Is (place Al) home)", 0.7),
        fact("(Is (place Al) work)", 0.2),
        fact("(Is (place Bo) work)", 0.5),
        fact("rain", 0.5),
    ]
    proved = prove(statements, term)
    assert (proved.strength, proved.confidence > 0.8) == (pytest.approx(strength), True)
