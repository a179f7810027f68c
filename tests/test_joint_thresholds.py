"""Each way of writing or solving a model against another, by moving the threshold between them."""

import itertools
import random

import numpy as np
import pytest

from benchmarks.knowledge_bases import base_rate, fact, link, text
from pln_thrml import KnowledgeBase, LimitError
from pln_thrml.joint import conclusions, couplings, downstream, fit, fixpoints, members
from pln_thrml.sampling import simulation


def implies(a, b, strength):
    return link(a, b, "Implication", strength)


def assert_same(statements, given, monkeypatch, module, method, **thresholds):
    """The first answers are exact, so the second must be within their own errors of them."""
    exact = KnowledgeBase(text(statements)).conclusions(
        "$x", given, backend="exact", background=0.05
    )
    monkeypatch.setattr(simulation, "_LEAST_WEIGHT", 1.0 if "chains" in method else 0.0)
    for name, value in thresholds.items():
        monkeypatch.setattr(module, name, value)
    found = KnowledgeBase(text(statements)).conclusions(
        "$x", given, background=0.05, tolerance=0.005
    )
    assert {answer.method for answer in found.values()} == {method}
    for term, answer in found.items():
        assert abs(answer.strength - exact[term].strength) <= 5 * answer.stderr + 2e-4, term


def tangle(seed):
    """A cycle with conjunctions, a disjunction, an exception and a link against from outside."""
    rng = random.Random(seed)

    def chance():
        return round(rng.uniform(0.3, 0.9), 2)

    ring = [implies(a, b, chance()) for a, b in ["ab", "bc", "cd", "da"]]
    return [
        *[fact(name, chance()) for name in "pq"],
        *ring,
        implies("p", "a", chance()),
        implies("q", "(Not c)", chance()),
        implies("(And a c)", "d", chance()),
        implies("(And q (Or b d))", "a", chance()),
        implies("(And p q)", "b", chance()),
        implies("d", "seen", chance()),
    ]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("more", "given", "method"),
    [
        ([], "", "simulation"),
        ([], "seen", "simulation"),
        ([], "seen (Not b)", "simulation-chains"),
        ([fact("c", 0.3)], "", "simulation+sampled-fit"),
    ],
)
def test_a_cycle_is_simulated_as_it_is_tabulated(seed, more, given, method, monkeypatch):
    assert_same([*tangle(seed), *more], given, monkeypatch, fixpoints, method, MAX_TABULATED=0)


@pytest.mark.parametrize(("given", "method"), [("", "simulation"), ("d", "simulation-chains")])
def test_members_follow_in_simulation_as_in_a_table(given, method, monkeypatch):
    statements = [base_rate(name, 0.4) for name in "abcd"]
    statements += [implies(*ends, 0.7) for ends in ["ab", "bc", "ca", "cd"]]
    statements += [fact("p", 0.5), implies("p", "a", 0.9), implies("p", "b", 0.2)]
    assert_same(statements, given, monkeypatch, members, method, MAX_SETTINGS=0)


@pytest.mark.parametrize("seed", range(4))
def test_links_race_along_a_chain_as_in_a_table(seed, monkeypatch):
    rng, causes = random.Random(seed), [f"x{n}" for n in range(7)]
    statements = [base_rate("y", 0.4), *[fact(cause, rng.random()) for cause in causes]]
    for cause in [*causes, "(And x0 x1)"]:
        kind = rng.choice(["Implication", "Inheritance"])
        statements.append(f"(({kind} {cause} y) (stv {rng.random()} {rng.uniform(0.05, 0.99)}))")
    assert_same(
        statements, "y", monkeypatch, conclusions, "exact", _MOST_CONTESTED=0, _PLAIN_ROWS=2
    )


def all_pairs():
    rng, states = np.random.default_rng(0), np.array(list(itertools.product([0, 1], repeat=6)))
    weights = np.exp(np.einsum("si,ij,sj->s", states, rng.normal(0, 0.5, (6, 6)), states))
    both = states.T * (weights / weights.sum()) @ states
    pairs = itertools.combinations(range(6), 2)
    links = [implies(f"x{a}", f"x{b}", both[a, b] / both[a, a]) for a, b in pairs]
    return [*[base_rate(f"x{n}", both[n, n]) for n in range(6)], *links]


def test_loops_are_fitted_by_elimination_as_by_enumeration(monkeypatch):
    assert_same(all_pairs(), "x0", monkeypatch, couplings, "exact", _FEW_STATES=0)


def test_loops_are_fitted_by_sampling_as_by_enumeration(monkeypatch):
    assert_same(all_pairs(), "x0", monkeypatch, couplings, "exact+sampled-fit", _MOST_ENUMERATED=0)


def test_facts_are_fitted_by_marginals_as_by_enumeration(monkeypatch):
    effects = [implies("a", f"b{n}", 0.9) + fact(f"b{n}", 0.3 + n / 10) for n in range(5)]
    statements = [fact("a", 0.5), *effects, implies("b0", "c", 0.8), fact("c", 0.6)]
    assert_same(statements, "", monkeypatch, fit, "exact", _MOST_ENUMERATED=0)


@pytest.mark.parametrize("backend", ["exact", "stock", "tsu"])
def test_a_back_end_that_needs_tables_refuses_a_large_cycle_by_name(backend):
    ring = [implies(f"x{n}", f"x{(n + 1) % 30}", 0.9) for n in range(30)]
    knowledge = KnowledgeBase(text([fact("p"), implies("p", "x0", 0.9), *ring]))
    with pytest.raises(LimitError, match="the cycle of 30 propositions through x0"):
        knowledge.query("x5", backend=backend)


@pytest.mark.parametrize("seed", range(8))
def test_evidence_is_found_forward_from_a_question_as_from_all_facts(seed, monkeypatch):
    rng, names = random.Random(seed), [f"c{n}" for n in range(9)]
    statements = [implies("(And (kind $x $c) (can $c $a))", "(can $x $a)", 0.8)]
    statements += [
        implies("(can c1 fly)", "(kind c8 c2)", 0.6),
        implies("(can $x fly)", "(up $x)", 0.7),
    ]
    statements += [fact(f"(kind {names[n]} {rng.choice(names[:n])})", 0.7) for n in range(1, 8)]
    statements += [fact(f"(can {name} {rng.choice(['fly', 'run', 'dig'])})", 0.4) for name in names]
    statements += [fact(f"(up {rng.choice(names)})", 0.9)]
    together = KnowledgeBase(text(statements)).conclusions(background=0.05)
    for few in 0, 3:
        monkeypatch.setattr(downstream, "FEW_FACTS", few)
        for term in [term for term in together if term.startswith("(kind")]:
            alone = KnowledgeBase(text(statements)).query(term, background=0.05)
            assert alone.strength == pytest.approx(together[term].strength, abs=1e-5), term


@pytest.mark.parametrize("words", [8, 4096])
def test_coins_fall_as_often_as_their_chances_say(words):
    chances = np.array([0.0003, 0.02, 0.25, 0.5, 0.61, 0.999])
    fallen = simulation.toss(chances, words, np.random.default_rng(0))
    errors = np.bitwise_count(fallen).sum(axis=1) / (64 * words) - chances
    assert (np.abs(errors) <= 5 * np.sqrt(chances * (1 - chances) / (64 * words))).all()
