"""The hash that stands in for threefry must be as good, along every axis that we use."""

import jax
import numpy as np
import pytest
from oracle import assert_within_errors
from scipy import special, stats

import pln_thrml
from pln_thrml.graph import ising_graph
from pln_thrml.graph.network import NO_ELIMINATION, eliminate_to_network, plan_network
from pln_thrml.sampling.random_bits import fold_in, random_words, uniform
from pln_thrml.sampling.spin_gibbs import spin_chains

AXES = ["seeds", "sweeps", "spins", "chains"]


@pytest.fixture(scope="module")
def words():
    """With the worst keys that a caller could pass: 0, 1, 2 and so on."""

    def draw(seed, sweep, spin):
        return random_words(fold_in(fold_in((seed, np.uint32(0)), sweep), spin), 256)

    for axis in (2, 1, 0):
        draw = jax.vmap(draw, [0 if index == axis else None for index in range(3)])
    counters = np.arange(32, dtype=np.uint32)
    return np.asarray(jax.jit(draw)(counters, counters, counters))


def assert_uniform(cells, bits):
    """Two-sided, since counts that are too even would make standard errors wrong too."""
    p = stats.chisquare(np.bincount(cells.ravel(), minlength=2**bits)).pvalue
    assert 1e-6 < p < 1 - 1e-6


@pytest.mark.parametrize("shift", [20, 9])
def test_the_bits_in_use_are_uniform(words, shift):
    assert_uniform(words >> shift & 0xFFF, 12)


@pytest.mark.parametrize("lag", [1, 2, 4, 16])
@pytest.mark.parametrize("axis", AXES)
def test_pairs_are_independent(words, axis, lag):
    pairs = np.moveaxis(words >> 26, AXES.index(axis), -1).reshape(-1, 2, lag)
    assert_uniform(pairs[:, 0] << 6 | pairs[:, 1], 12)


@pytest.mark.parametrize("axis", AXES)
def test_runs_of_sixteen_are_independent(words, axis):
    runs = np.moveaxis(words >> 31, AXES.index(axis), -1).reshape(-1, 16)
    assert_uniform(runs @ (1 << np.arange(16)), 16)


@pytest.mark.parametrize("p", [0.02, 0.5])
@pytest.mark.parametrize("axis", AXES)
def test_counts_have_binomial_variance(words, axis, p):
    counts = (np.asarray(uniform(words)) < p).sum(AXES.index(axis))
    trials = words.size // counts.size
    squares = (counts - trials * p) ** 2 / (trials * p * (1 - p))
    assert_within_errors(squares.mean(), squares.std() / np.sqrt(squares.size), 1)


def test_neighbouring_seeds_give_independent_normal_errors():
    runs = [pln_thrml.modus_ponens((0.8, 1), (0.9, 1), seed=seed) for seed in range(2000)]
    z = np.array([(run.strength - 0.724) / run.stderr for run in runs])
    assert stats.kstest(z, "norm").pvalue > 1e-5
    assert_within_errors(np.mean(z[1:] * z[:-1]), 1 / np.sqrt(len(z)), 0)


@pytest.mark.parametrize("beta", [0.3, 0.4, 0.55])
def test_a_large_grid_has_onsagers_energy(beta):
    side = 100
    spins = np.arange(side**2).reshape(side, side)
    edges = np.concatenate([np.stack([spins, np.roll(spins, 1, a)], -1) for a in (0, 1)])
    edges = edges.reshape(-1, 2)
    graph = ising_graph(np.zeros(side**2), (edges, np.full(len(edges), beta)))
    network = eliminate_to_network(graph, plan_network(graph.structure, NO_ELIMINATION))
    chains, _ = spin_chains(network, np.ones((side**2, 256), bool), [], np.random.default_rng(0))
    chains.advance(600)
    states = chains.states()
    energy = -2 * (2 * (states[edges[:, 0]] == states[edges[:, 1]]).mean(axis=0) - 1)

    modulus = 2 * np.sinh(2 * beta) / np.cosh(2 * beta) ** 2
    integral = 2 / np.pi * (2 * np.tanh(2 * beta) ** 2 - 1) * special.ellipk(modulus**2)
    assert_within_errors(energy.mean(), stats.sem(energy), -(1 + integral) / np.tanh(2 * beta))
