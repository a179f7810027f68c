"""Graphs on which Markov chains can all agree on a wrong answer, each with its right one."""

import itertools

import numpy as np
import rustworkx as rx
from scipy.special import logsumexp, softmax

from pln_thrml.graph import FactorGraph, Factors, ising_graph

TEST = np.array([[0.35, 0.5], [0.5, 0.65]])


def hidden_fault(priors, parts=150, band=12, sure=0.98, present=-1, relays=0):
    """A node whose every value but 0 sets many parts to a pattern. Weak tests each read two parts.

    The evidence is drawn with the value `present`. The fault reaches the parts through a binary
    tree of `relays` certain copies. Gives the graph, and the posterior of the fault, node 0.
    """
    rng, count = np.random.default_rng(0), len(priors)
    rates = np.where(rng.integers(0, 2, (count, parts)), sure, 1 - sure)
    rates[0] = 0.5
    state = (rng.random(parts) < rates[present]).astype(int)
    pairs = np.array([(a, a + gap) for gap in (1, 3, 7, band) for a in range(parts - gap)])
    passed = rng.random(len(pairs)) < TEST[*state[pairs].T]

    def directed(nodes, probabilities, shape):
        with np.errstate(divide="ignore"):
            logs = np.log(probabilities).reshape(1, len(nodes), -1)
        return Factors(np.array(nodes), logs, directed=True, values=shape)

    first = 1 + relays
    senders = relays // 2 + np.arange(parts) % (first - relays // 2)
    tests = first + parts + np.arange(len(pairs))
    factors = [
        directed([[0]], priors, (count,)),
        directed(
            np.c_[senders, first + np.arange(parts)], np.dstack([1 - rates.T, rates.T]), (count, 2)
        ),
        Factors.conditional(np.c_[first + pairs, tests], [TEST.ravel()] * len(pairs)),
    ]
    if relays:
        copies = [[(node - 1) // 2, node] for node in range(1, first)]
        factors.append(directed(copies, [np.eye(count)] * relays, (count, count)))
    graph = FactorGraph(tests[-1] + 1, factors, dict(zip(tests.tolist(), passed, strict=True)))
    if band > 17:
        return graph, None
    tables = {
        (a, b): TEST if seen else 1 - TEST for (a, b), seen in zip(pairs, passed, strict=True)
    }
    return graph, softmax(np.log(priors) + [_log_likelihood(row, tables, band) for row in rates])


def _log_likelihood(rates, tables, band):
    """Sums over the parts, with a window of the last `band` of them."""
    window, total = np.ones(()), 0.0
    for b, rate in enumerate(rates):
        window = window[..., None] * [1 - rate, rate]
        for a in range(max(b - band, 0), b):
            if (a, b) in tables:
                window = window * tables[a, b].reshape([2] + [1] * (b - a - 1) + [2])
        window = window.sum(0) if window.ndim > band else window
        total += np.log(window.sum())
        window /= window.sum()
    return total


def gated_clique(size=40, odds=1.0):
    """No directed factor here. Spin 0 gates a narrow, deep well in a clique of other spins.

    Gives the graph and P(spin 0), whose log-odds are `odds`.
    """
    pattern = np.random.default_rng(0).choice([-1, 1], size)
    pairs = np.array(list(itertools.combinations(range(size), 2)))
    coupling, depth = 0.005, 6.0
    matches = np.arange(size + 1)
    ways = np.cumsum(np.log(np.append(1.0, (size - matches[:-1]) / matches[1:])))
    closed = ways + coupling * (2 * matches - size) ** 2 / 2
    bias = odds + logsumexp(closed) - logsumexp(closed + depth * matches)
    clique = ising_graph(np.zeros(size + 1), (pairs + 1, coupling * pattern[pairs].prod(axis=1)))
    wells = np.zeros((1, size, 4))
    wells[0, range(size), 2 + (pattern > 0)] = depth
    gate = Factors(np.array([[0]]), np.array([[[0, bias]]]))
    spokes = Factors(np.c_[np.zeros(size, int), 1 + np.arange(size)], wells)
    return FactorGraph(size + 1, [*clique.factors, gate, spokes]), 1 / (1 + np.exp(-odds))


def spin_glass(side, seed):
    rng = np.random.default_rng(seed)
    edges = np.array(rx.generators.grid_graph(side, side).edge_list())
    return ising_graph(rng.uniform(-1, 1, side**2), (edges, rng.uniform(-6, 6, len(edges))))
