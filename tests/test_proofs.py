"""Proof search, against PLN's formulas worked out by hand and by enumeration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_within_errors, pair

from benchmarks import knowledge_bases as shapes
from benchmarks.knowledge_bases import fact, link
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


def test_without_base_rates_the_background_holds_and_inversion_keeps_the_strength():
    links = [link("a", "b", strength=0.8), link("b", "c")]
    assert tuple(prove(links, "(Inheritance a c)")) == pytest.approx((0.724, 0.72 * 0.81))
    assert tuple(prove(links, "(Inheritance b a)")) == pytest.approx((0.8, 0.54))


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
        ([A, link("z", "a", "Implication")], "z", 0.724),
        ([A, link("z", "a", "Similarity", 0.5)], "z", 0.46),
        ([A, link("z", "a", "Equivalence", 0.6)], "z", 0.604),
        ([link("b", "a", "Similarity", 0.6)], "(Similarity a b)", 0.6),
        ([A, link("a", "(Implication x y)", "Implication")], "(Implication x y)", 0.724),
        ([link("m", "a", "Member"), link("a", "b"), link("b", "c")], "(Member m c)", 0.7328),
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


def test_one_rule_serves_several_steps_of_a_proof():
    rule = link("(And (knows $a $b) (told $a))", "(told $b)", "Implication", 1.0)
    known = [fact(term, 1.0) for term in ["(told x)", "(knows x y)", "(knows y z)", "(knows z x)"]]
    assert tuple(prove([rule, *known], "(told z)")) == pytest.approx((1.0, 0.9**5))


@pytest.mark.parametrize(
    ("text", "term", "length"),
    [
        (shapes.taxonomy(5000), f"(Inheritance c5000 c{shapes.above(5000, 5)})", 5),
        (shapes.hub(5000), "(Inheritance c1 c2)", 2),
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
            assert base.prove(f"(Inheritance new{n} c{n})")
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
