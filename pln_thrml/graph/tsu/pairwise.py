"""Tables over spins as biases and couplings alone, with helper spins and no approximation.

Summing out a helper with bias b and couplings w_i leaves log cosh(b + Σ w_i·s_i), which holds
every product of the s_i. So w can be chosen to give the full product any weight, and the smaller
products that come with it are taken off the remaining terms. Unlike a penalty gadget, such a
helper is not tied to one value, so the chains still mix.
"""

import math
from collections import defaultdict
from itertools import compress, product
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import brentq

from pln_thrml.arrays import Floats, Ints
from pln_thrml.graph.factor_graph import Table
from pln_thrml.graph.ising import walsh_transform

_NEGLIGIBLE = 0.002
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
        _add(terms, table)
    for arity in range(max(map(len, terms), default=0), 2, -1):
        for spins in [spins for spins in terms if len(spins) == arity]:
            if abs(terms[spins]) > _NEGLIGIBLE:
                _replace_product(terms, spins, helper=size)
                size += 1
    for spin in range(size):
        size += _share_bias(terms, spin, size, max_weight)
    edges = [pair for pair in terms if len(pair) == 2 and abs(terms[pair]) > _NEGLIGIBLE]
    return Pairwise(
        np.array([terms[spin,] for spin in range(size)]),
        np.array(edges, int).reshape(-1, 2),
        np.array([terms[edge] for edge in edges]),
    )


def _add(terms: _Terms, table: Table) -> None:
    spins = sorted(table.spins)
    weights = walsh_transform(table.spread_over(spins)[None], len(spins)).ravel().tolist()
    for chosen, weight in zip(product([0, 1], repeat=len(spins)), weights, strict=True):
        terms[tuple(compress(spins, chosen))] += weight


def _replace_product(terms: _Terms, spins: tuple[int, ...], helper: int) -> None:
    arity, wanted = len(spins), terms[spins]
    states = 2.0 * np.indices((2,) * arity) - 1
    signs, products = np.ones(arity), states.prod(axis=0)

    def summed_out(w: float) -> Floats:
        field = w * (np.tensordot(signs, states, 1) + arity % 2)
        logs: Floats = np.logaddexp(field, -field)
        return logs

    def achieved(w: float) -> float:
        return float((summed_out(w) * products).mean())

    signs[0] = np.sign(wanted * achieved(1.0))
    w = brentq(lambda w: abs(achieved(w)) - abs(wanted), 0, 2 + 5 * abs(wanted))
    _add(terms, Table(spins, -summed_out(w)[None]))
    terms[helper,] = w * (arity % 2)
    for spin, sign in zip(spins, signs, strict=True):
        terms[spin, helper] = sign * w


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
