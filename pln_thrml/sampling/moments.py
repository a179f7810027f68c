"""Ways to measure the moments that `graph.fitting.fit` asks for, from the cheapest up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from pln_thrml.arrays import Floats, log
from pln_thrml.errors import ConvergenceError
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.graph.factor_graph import table_rows
from pln_thrml.graph.fitting import Event, Measure, Moments
from pln_thrml.graph.marginals import sizes_of
from pln_thrml.sampling.interface import Estimate

Estimator: TypeAlias = Callable[[FactorGraph, Sequence[int], Sequence[int], float], Estimate]
"""P(node has the value) for some nodes and values, to a standard error."""

_TILT = 20.0
_CHAINS = 4096
_BURN_IN = 12
_MOST_READINGS = 600


def by_enumeration(tables: Sequence[Table], events: Sequence[Event]) -> Measure:
    """Exact, from a list of all the states of the tables' nodes."""
    sizes = sizes_of(tables)
    grid = np.indices(list(sizes.values()), np.uint8).reshape(len(sizes), -1)
    states = dict(zip(sizes, grid, strict=True))
    logs = sum(table.values[0][*[states[node] for node in table.nodes]] for table in tables)
    holds = np.array([event.holds[*[states[node] for node in event.nodes]] for event in events])
    inside, outside = holds.astype(float), (~holds).astype(float)

    def measure(weights: Floats, tolerance: float) -> Moments:
        energies = logs + np.minimum(weights, 0) @ inside + np.minimum(-weights, 0) @ outside
        p = np.exp(energies - energies.max())
        p /= p.sum()
        means, rests = inside @ p, outside @ p
        centred = inside * rests[:, None] - outside * means[:, None]
        return Moments(means, rests, (centred * p) @ centred.T)

    return measure


def by_marginals(
    graph: FactorGraph, events: Sequence[Event], estimate: Estimator, with_covariance: bool = False
) -> Measure:
    """From any back end, with a node for each event.

    Tilting one event moves the others in proportion to their covariance with it. So a batch of
    graphs, each with one tilt, gives all the covariances, if the back end is exact.
    """
    count = len(events)
    spins: list[int] = []
    gates: list[Table] = []
    for nodes, holds in events:
        if holds.shape == (2,) and holds[1] and not holds[0]:
            spins.append(nodes[0])
        else:
            spins.append(graph.size + len(gates))
            gates.append(Table([*nodes, spins[-1]], log(np.stack([~holds, holds], -1)[None] * 1.0)))
    factors = [*graph.factors, *Factors.gather(gates, directed=True)]
    tilts = _TILT * np.eye(count + 1, count, -1) if with_covariance else np.zeros((1, count))

    def measure(weights: Floats, tolerance: float) -> Moments:
        tilted = weights + tilts
        logs = np.minimum(np.stack([-tilted, tilted], axis=-1), 0)
        biases = [Factors(np.array(spins, np.int32)[:, None], logs)] if tilted.any() else []
        biased = replace(graph, size=graph.size + len(gates), factors=factors + biases, names=())
        found = estimate(biased, spins * 2, [1] * count + [0] * count, tolerance)
        inside, outside = found.probability[:, :count], found.probability[:, count:]
        covariance = None
        if with_covariance:
            covariance = (inside[1:] - inside[0]) * (inside[0] + 1 / math.expm1(_TILT))[:, None]
            covariance = (covariance + covariance.T) / 2
            np.fill_diagonal(covariance, inside[0] * outside[0])
        return Moments(inside[0], outside[0], covariance, float(found.stderr.max()))

    return measure


def by_pairwise_chains(sizes: Sequence[int], events: Sequence[Event], seed: int) -> Measure:
    """Sampled, for a dense graph that has no factors but events on one or two nodes.

    Newton steps need the covariance, and so the samples themselves, which no back end gives. The
    chains go on from one measurement to the next, as the weights change little.
    """
    rng = np.random.default_rng(seed)
    rows = [slice(end - size, end) for end, size in zip(np.cumsum(sizes), sizes, strict=True)]
    states = rng.integers(np.array(sizes)[:, None], size=(len(sizes), _CHAINS), dtype=np.int32)
    one_hot = np.zeros((sum(sizes), _CHAINS), np.float32)
    for node, size in enumerate(sizes):
        one_hot[rows[node]] = np.arange(size)[:, None] == states[node]

    def sweep(biases: Floats, couplings: Floats) -> None:
        for node, own in enumerate(rows):
            energies = biases[own, None] + couplings[own] @ one_hot
            totals = np.exp(energies - energies.max(axis=0)).cumsum(axis=0)
            states[node] = (totals[:-1] < totals[-1] * rng.random(_CHAINS, np.float32)).sum(axis=0)
            one_hot[own] = np.arange(sizes[node])[:, None] == states[node]

    def features() -> Floats:
        found = np.empty((len(events), _CHAINS), np.float32)
        for row, (nodes, holds) in zip(found, events, strict=True):
            row[:] = holds.take(table_rows(states[list(nodes)], holds.shape))
        return found

    def measure(weights: Floats, tolerance: float) -> Moments:
        biases = np.zeros(len(one_hot), np.float32)
        couplings = np.zeros((len(one_hot), len(one_hot)), np.float32)
        for (nodes, holds), weight in zip(events, weights, strict=True):
            if len(nodes) == 1:
                biases[rows[nodes[0]]] += weight * holds
            else:
                couplings[rows[nodes[0]], rows[nodes[1]]] += weight * holds
        couplings += couplings.T
        for _ in range(_BURN_IN):
            sweep(biases, couplings)
        totals, covariances = np.zeros((len(events), _CHAINS), np.float32), []
        for readings in range(1, _MOST_READINGS):
            for _ in range(3):
                sweep(biases, couplings)
            totals += (found := features())
            if readings <= 3:
                covariances.append(np.cov(found, dtype=np.float32))
            stderr = float(totals.std(axis=1).max()) / readings / math.sqrt(_CHAINS)
            if readings >= 3 and stderr <= tolerance:
                means = totals.mean(axis=1, dtype=float) / readings
                covariance = np.mean(covariances, axis=0, dtype=float)
                return Moments(means, 1 - means, covariance, max(stderr, 1 / _CHAINS / readings))
        raise ConvergenceError(
            "the chains that fit a loop of symmetric links did not converge, as its links are too"
            " nearly certain; weaken them, or raise the tolerance"
        )

    return measure
