"""Where Markov chains start. Their agreement only means something if they could have disagreed.

Random states find the broad modes of a graph, but not a narrow one, such as the pattern that a rare
fault sets in many parts. So most chains start from the prior, with its rare values made common,
and each hub is held at its first value until its neighbours have followed it.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pln_thrml.arrays import Bools, Floats, Ints, log
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.ising import softened
from pln_thrml.graph.network import NO_ELIMINATION, Network, eliminate_to_network, plan_network
from pln_thrml.sampling.interface import NARROW
from pln_thrml.sampling.steps import draw_states

HOLDING_SWEEPS = 8
_RARE = 0.05
_BOOSTS = 0.03, 0.15, 0.5
"""For each share of the chains, the chance that a node is set to one of its rare values."""
_FULL_SWAY = 6.0  # log-odds: a certain link sways a neighbour no more than a very strong one
_LEAST_INFLUENCE = 3 * _FULL_SWAY


def random_starts(graph: FactorGraph, rng: np.random.Generator, chains: int) -> Ints:
    """`(size, chains)` states that range from all 0 to none 0, with the clamped nodes in place."""
    is_raised = rng.random((graph.size, chains), np.float32) < np.linspace(0, 1, chains, dtype="f4")
    states = is_raised.view(np.uint8)
    many = graph.values > 2
    states[many] *= rng.integers(1, graph.values[many, None], (many.sum(), chains), np.uint8)
    return _with_clamps(states, graph.clamped)


def dispersed_starts(graph: FactorGraph, rng: np.random.Generator, chains: int) -> Ints:
    """Equal shares of random states, of draws from the prior, and of draws at each boost."""
    states = random_starts(graph, rng, chains)
    if any(group.directed for group in graph.factors):
        # A clamped node keeps its value, and its children follow it.
        is_clamped = np.isin(np.arange(graph.size), list(graph.clamped))
        clamps = np.arange(graph.values.max()) == states[:, :1]
        prior = _draw_directed(graph, clamps, is_clamped.astype(float), states, rng)
        is_rare = _frequencies(prior, graph.values) < _RARE
        targets = np.where(is_clamped[:, None], clamps, is_rare)
        draws = [prior] + [
            _draw_directed(graph, targets, np.maximum(is_clamped, boost), states, rng)
            for boost in _BOOSTS
        ]
        for share, drawn in enumerate(draws, 1):
            states[:, share :: len(draws) + 1] = drawn[:, share :: len(draws) + 1]
    for hub in hubs(graph):
        if graph.values[hub] > 2:  # by chance alone, some of many values would get no chain
            states[hub] = rng.permutation(chains) % graph.values[hub]
    return states


def narrow_network(graph: FactorGraph) -> Network | None:
    """The graph directed by elimination, for `exact_starts`, or `None` if it is too wide."""
    plan = plan_network(graph.structure, NARROW)
    return None if plan.core else eliminate_to_network(graph, plan)


def exact_starts(network: Network, rng: np.random.Generator, chains: int) -> Ints:
    """Independent draws from the distribution itself."""
    states = np.zeros((len(network.plan.values), chains), np.uint8)
    return draw_states(network, _with_clamps(states, network.clamped), rng)


def hubs(graph: FactorGraph) -> Ints:
    """The free nodes that sway their neighbours far more than most do."""
    is_free = ~np.isin(np.arange(graph.size), list(graph.clamped))
    influence = np.zeros(graph.size)
    for group in graph.factors:
        logs = softened(group.log_tables[0]).reshape(-1, *group.shape)
        for axis, nodes in enumerate(group.nodes.T, 1):
            # How much this node's log-odds depend on the others, and so theirs on it.
            effects = np.moveaxis(np.diff(logs, axis=axis), axis, 1)
            sway = np.ptp(effects.reshape(*effects.shape[:2], -1), axis=2).max(axis=1)
            influence += np.bincount(nodes, np.minimum(sway, _FULL_SWAY), graph.size)
    least = max(_LEAST_INFLUENCE, 2 * np.median(influence[is_free])) if is_free.any() else 0
    return np.flatnonzero(is_free & (influence >= least))


def _with_clamps(states: Ints, clamped: Mapping[int, int]) -> Ints:
    for node, value in clamped.items():
        states[node] = value
    return states


def _frequencies(states: Ints, values: Ints) -> Floats:
    """Of each value of each node. The values that a node lacks count as common."""
    levels = np.arange(values.max())
    counts = np.stack([np.count_nonzero(states == level, axis=1) for level in levels], axis=1)
    frequencies: Floats = np.where(levels < values[:, None], counts / states.shape[1], 1.0)
    return frequencies


def _draw_directed(
    graph: FactorGraph, targets: Bools, chances: Floats, states: Ints, rng: np.random.Generator
) -> Ints:
    """Draw along the directed factors, setting each node to one of its `targets` by its chance."""
    factors = []
    for group in graph.factors:
        if group.directed:
            children, count = group.nodes[:, -1], group.shape[-1]
            wanted = targets[children, None, :count]
            totals = wanted.sum(axis=2, keepdims=True)
            chance = chances[children, None, None] * (totals > 0)
            usual = np.exp(group.log_tables[0]).reshape(len(children), -1, count)
            mixed = (1.0 - chance) * usual + chance * wanted / np.maximum(totals, 1)
            factors.append(replace(group, log_tables=log(mixed).reshape(1, len(children), -1)))
    prior = FactorGraph(graph.size, factors)
    network = eliminate_to_network(prior, plan_network(prior.structure, NO_ELIMINATION))
    return _with_clamps(draw_states(network, states, rng), graph.clamped)
