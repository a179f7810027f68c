"""Tables over spins as biases and couplings alone, with helper spins.

Summing out a helper with bias b and couplings w_i leaves log cosh(b + Σ w_i·s_i), which holds
every product of the s_i. A few helpers are fitted to a table's products of three or more spins,
and what they add to the smaller products is taken off again. Unlike a penalty gadget, such a
helper is not tied to one value, so the chains still mix.
"""

import math
from collections import defaultdict
from itertools import compress, product
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import least_squares

from pln_thrml.arrays import Floats, Ints
from pln_thrml.graph.factor_graph import Table
from pln_thrml.graph.ising import walsh_matrix

_NEGLIGIBLE = 0.001
_RIDGES = 3e-2, 1e-3, 1e-5  # small weights first, and then the exact fit nearest to them
_HELPERS = 1, 2, 3, 4, 6, 8, 11, 14, 18, 24
_STARTS = 3
_MOST_BIAS_HELPERS = 4

_Terms: TypeAlias = defaultdict[tuple[int, ...], float]


class Pairwise(NamedTuple):
    """The helpers come after the spins of the tables."""

    biases: Floats
    edges: Ints
    couplings: Floats


def pairwise_form(size: int, tables: list[Table], max_weight: float) -> Pairwise:
    terms: _Terms = defaultdict(float)
    for table in tables:
        size += _add(terms, table, first_helper=size)
    for spin in range(size):
        size += _share_bias(terms, spin, size, max_weight)
    edges = [pair for pair in terms if len(pair) == 2 and abs(terms[pair]) > _NEGLIGIBLE]
    return Pairwise(
        np.array([terms[spin,] for spin in range(size)]),
        np.array(edges, int).reshape(-1, 2),
        np.array([terms[edge] for edge in edges]),
    )


def _add(terms: _Terms, table: Table, first_helper: int) -> int:
    """Add a table's biases and couplings, and count its helpers."""
    spins, arity = sorted(table.nodes), len(table.nodes)
    subsets = np.array(list(product([0, 1], repeat=arity)))
    walsh = walsh_matrix(arity).T
    inputs = np.c_[np.ones(1 << arity), 2 * subsets - 1]
    logs = table.spread_over(spins).ravel()
    helpers = _fit_helpers(logs, inputs, walsh[subsets.sum(axis=1) > 2])
    rest = walsh @ (logs - _summed_out(helpers, inputs))
    for chosen, weight in zip(subsets, rest.tolist(), strict=True):
        terms[tuple(compress(spins, chosen))] += weight
    for helper, (bias, *couplings) in enumerate(helpers.tolist(), first_helper):
        terms[helper,] = bias
        terms.update({(spin, helper): w for spin, w in zip(spins, couplings, strict=True)})
    return len(helpers)


def _summed_out(helpers: Floats, inputs: Floats) -> Floats:
    fields = helpers @ inputs.T
    logs: Floats = np.logaddexp(fields, -fields).sum(axis=0)
    return logs


def _fit_helpers(logs: Floats, inputs: Floats, products: Floats) -> Floats:
    """Each helper's bias and couplings: as few helpers as match `products @ logs`."""
    rng, width = np.random.default_rng(0), inputs.shape[1]
    if (largest := np.abs(products @ logs).max(initial=0)) <= _NEGLIGIBLE:
        return np.empty((0, width))

    def misfit(weights: Floats, ridge: float = 0.0) -> Floats:
        missing = products @ (_summed_out(weights.reshape(-1, width), inputs) - logs)
        return np.append(missing, ridge * weights)

    def slopes(weights: Floats, ridge: float) -> Floats:
        changes = np.tanh(inputs @ weights.reshape(-1, width).T)[..., None] * inputs[:, None]
        return np.vstack([products @ changes.reshape(len(logs), -1), ridge * np.eye(len(weights))])

    def fitted(helpers: int) -> tuple[float, float, Floats]:
        weights: Floats = rng.normal(0, 0.7, helpers * width)
        for ridge in _RIDGES:
            scaled = [ridge * min(largest, 1)]
            weights = least_squares(
                misfit, weights, slopes, method="lm", args=scaled, max_nfev=60
            ).x
        return (
            float(np.abs(misfit(weights)).max(initial=_NEGLIGIBLE)),
            float(weights @ weights),
            weights,
        )

    # If even the most do not fit, the back end measures the loss and refuses.
    for helpers in [count for count in _HELPERS if count <= len(products) + 1]:
        error, _, weights = min((fitted(helpers) for _ in range(_STARTS)), key=itemgetter(0, 1))
        if error <= _NEGLIGIBLE:
            break
    return weights.reshape(-1, width)


def _share_bias(terms: _Terms, spin: int, first_helper: int, max_weight: float) -> int:
    """Move a bias that is out of range to helpers, and count them.

    A helper with bias b and coupling w adds the bias atanh(tanh b · tanh w).
    """
    weight = min(0.9 * max_weight, 15)
    share = math.atanh(math.tanh(weight) ** 2)
    count = min(max(math.ceil((abs(terms[spin,]) - max_weight) / share), 0), _MOST_BIAS_HELPERS)
    sign = math.copysign(1, terms[spin,])
    for helper in range(first_helper, first_helper + count):
        terms[helper,], terms[spin, helper] = weight, sign * weight
        terms[spin,] -= sign * share
    return count
