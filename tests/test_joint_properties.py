"""The joint model against enumeration that shares no code with it."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_within_errors

from pln_thrml import ImpossibleError, KnowledgeBase

SEEDS = st.integers(0, 2**32)


def literal(node, value):
    return f"x{node}" if value else f"(Not x{node})"


def states_of(size):
    return np.array(list(itertools.product([0, 1], repeat=size)))


def check(statements, states, weights, rng):
    """Every proposition, with random givens, alone and together, and in two orders."""
    size = states.shape[1]
    evidence = {
        int(node): rng.integers(2) for node in rng.choice(size, rng.integers(3), replace=False)
    }
    givens = [literal(*entry) for entry in evidence.items()]
    for node, value in evidence.items():
        weights = weights * (states[:, node] == value)
    base, shuffled = (KnowledgeBase("\n".join(rng.permutation(statements))) for _ in range(2))
    if not weights.any():
        with pytest.raises(ImpossibleError, match=r"\(given .*x"):
            base.conclusions("$x", givens)
        return
    truth = weights @ states / weights.sum()
    together = base.conclusions("$x", givens)
    assert together == shuffled.conclusions("$x", givens[::-1])
    for node in range(size):
        exact, listed = base.query(f"x{node}", givens, backend="exact"), together[f"x{node}"]
        assert exact.strength == pytest.approx(truth[node], abs=1e-4)
        assert listed.strength == pytest.approx(truth[node], abs=1e-4)
        assert exact.confidence == pytest.approx(listed.confidence)


@given(SEEDS, st.integers(2, 8))
def test_bayesian_networks_with_hard_zeros(seed, size):
    rng, states = np.random.default_rng(seed), states_of(size)
    statements, weights = [], np.ones(len(states))
    for node in range(size):
        parents = rng.choice(node, min(node, rng.integers(4)), replace=False)
        for row in itertools.product([0, 1], repeat=len(parents)):
            p = rng.choice([0.0, 1.0, *rng.random(3)])
            conjunction = " ".join(map(literal, parents, row))
            term = f"(Implication (And {conjunction}) x{node})" if row else f"x{node}"
            statements.append(f"({term} (stv {p} {rng.choice([0.3, 0.9, 1]) if row else 1}))")
            here = (states[:, parents] == row).all(axis=1)
            weights[here] *= np.where(states[here, node], p, 1 - p)
    check(statements, states, weights, rng)


def measured(pairs, size, rng):
    """An Ising model on the pairs, and the base rates and links that it has."""
    states = states_of(size)
    energy = states @ rng.normal(0, 1, size)
    for a, b in pairs:
        energy += rng.normal(0, 1.5) * states[:, a] * states[:, b]
    weights = np.exp(energy) / np.exp(energy).sum()
    statements = [f"(= (STV x{n}) (stv {weights @ states[:, n]} 0.9))" for n in range(size)]
    for pair in pairs:
        (a, b), (u, v) = rng.permutation(pair), rng.integers(2, size=2)
        x, y = states[:, a] == u, states[:, b] == v
        kind = rng.choice(["Implication", "Inheritance", "Similarity"])
        strength = weights @ (x & y) / (weights @ (x | y if kind == "Similarity" else x))
        statements.append(f"(({kind} {literal(a, u)} {literal(b, v)}) (stv {strength} 0.8))")
    return statements, states, weights


@settings(max_examples=30)
@given(SEEDS, st.integers(3, 9))
def test_loopy_pairwise_models(seed, size):
    rng = np.random.default_rng(seed)
    pairs = [pair for pair in itertools.combinations(range(size), 2) if rng.random() < 0.4]
    check(*measured(pairs, size, rng), rng)


def test_a_loop_structure_of_twelve_is_kept_whole():
    rng = np.random.default_rng(0)
    check(*measured(list(itertools.combinations(range(12), 2)), 12, rng), rng)


@given(SEEDS, st.integers(3, 9))
def test_on_a_forest_a_link_is_the_conditional_of_its_chain(seed, size):
    rng = np.random.default_rng(seed)
    pairs = [(rng.integers(node), node) for node in range(1, size) if rng.random() < 0.85]
    statements, states, weights = measured(pairs, size, rng)
    base = KnowledgeBase("\n".join(statements))
    a, b = rng.choice(size, 2, replace=False)
    x, y = states[:, a], states[:, b]
    for kind, condition in [("Inheritance", x), ("Implication", x), ("Similarity", x | y)]:
        answer = base.query(f"({kind} x{a} x{b})", backend="exact")
        assert answer.strength == pytest.approx(weights @ (x & y) / (weights @ condition))


@settings(max_examples=20)
@given(SEEDS, st.integers(2, 16))
def test_statistics_that_fire_together_are_revised_however_many(seed, count):
    rng, states = np.random.default_rng(seed), states_of(count)
    priors, strengths = rng.uniform(0, 0.3, count), rng.choice([0, 1, 0.2, 0.7], count)
    confidences, signs = rng.uniform(0.1, 0.99, count), rng.random(count) < 0.9
    base = KnowledgeBase(
        "".join(
            f"(x{n} (stv {priors[n]} 0.9))"
            f"((Inheritance {literal(n, signs[n])} y) (stv {strengths[n]} {confidences[n]}))"
            for n in range(count)
        )
    )
    weights = np.where(states, priors, 1 - priors).prod(axis=1)
    votes = (states == signs) * confidences / (1 - confidences)
    p_y = np.where(votes.any(axis=1), votes @ strengths / (votes.sum(axis=1) + 1e-300), 0.02)
    assert base.query("y", backend="exact").strength == pytest.approx(weights @ p_y, abs=1e-4)
    posterior = base.query("x0", "y", backend="gibbs")
    truth = weights * p_y @ states[:, 0] / (weights @ p_y)
    assert_within_errors(posterior.strength, posterior.stderr, truth)
