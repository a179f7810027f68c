"""The distribution of the most entropy that gives chosen events their probabilities.

It has the form P(x) ∝ exp Σ_k w_k·f_k(x), where f_k is 1 on event k. The weights minimise the
convex function log Z(w) − w·targets.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Bools, Floats
from pln_thrml.graph.factor_graph import Table

_SCALINGS = 200
_NEVER = 1e-12
_RIDGE = 1e-9  # keeps the weights finite where the targets cannot all be met


class Event(NamedTuple):
    """The states of a few nodes that `holds` marks, and their total probability."""

    nodes: tuple[int, ...]
    holds: Bools
    probability: float


def fit(values: dict[int, int], events: Sequence[Event]) -> tuple[list[Table], Floats]:
    """A log-table for each event, and the probability that each then has. Enumerates all states."""
    from scipy.optimize import minimize
    from scipy.special import logsumexp, softmax

    states = dict(
        zip(values, np.indices(list(values.values())).reshape(len(values), -1), strict=True)
    )
    features = np.array([event.holds[*map(states.get, event.nodes)] for event in events])
    targets = np.array([event.probability for event in events])
    possible = targets > _NEVER
    scales = np.sqrt(targets[possible])  # so that rare events are fitted as closely as common ones
    allowed = ~features[~possible].any(axis=0)
    scaled = features[possible][:, allowed] / scales[:, None]

    def loss(w: Floats) -> tuple[float, Floats]:
        total = logsumexp(energies := w @ scaled)
        gradient = scaled @ np.exp(energies - total) - scales + _RIDGE * w
        return total - w @ scales + _RIDGE * w @ w / 2, gradient

    def curvature(w: Floats) -> Floats:
        weighted = scaled * (p := softmax(w @ scaled))
        means = scaled @ p
        hessian: Floats = weighted @ scaled.T - np.outer(means, means) + _RIDGE * np.eye(len(w))
        return hessian

    weights, reached = np.full(len(events), -np.inf), np.zeros(len(events))
    if scaled.size:
        options = {"gtol": 1e-8, "maxiter": 100}
        start = np.zeros(len(scales))
        best = minimize(
            loss, start, jac=True, hess=curvature, method="trust-exact", options=options
        ).x
        weights[possible] = best / scales
        reached[possible] = scales * (scaled @ softmax(best @ scaled))
    tables = [
        Table(event.nodes, np.where(event.holds, weight, 0.0)[None])
        for event, weight in zip(events, weights, strict=True)
    ]
    return tables, reached


def with_margins(table: Floats, rows: Floats, columns: Floats) -> Floats:
    """The nearest table with those sums, as far as scaling its rows and columns in turn gets."""
    for _ in range(_SCALINGS):
        table = table * (rows / np.maximum(table.sum(axis=1), 1e-100))[:, None]
        if np.abs(table.sum(axis=0) - columns).max() < 1e-9:
            break
        table = table * (columns / np.maximum(table.sum(axis=0), 1e-100))
    return table
