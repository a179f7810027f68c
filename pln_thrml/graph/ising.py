"""Between tables and Ising form: log P(s) = Σ_t weight_t · Π_{i ∈ t} s_i + const, s_i = ±1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pln_thrml.arrays import Floats, Ints
from pln_thrml.graph.factor_graph import FactorGraph, Factors

# Ising weights are finite, so a forbidden state becomes e^40 times rarer than the rarest
# allowed one. That is far below any sampler's resolution, yet exact enough in float32.
FORBIDDEN_PENALTY = 40.0


@dataclass(frozen=True, eq=False)
class SpinTerms:
    """Products of equally many spins: biases at arity 1, couplings at arity 2, and so on."""

    spins: Ints
    """`(count, arity)`, each row sorted and distinct."""
    weights: Floats
    """`(batch, count)`."""


def ising_graph(biases: ArrayLike, *couplings: tuple[ArrayLike, ArrayLike]) -> FactorGraph:
    """A graph from one bias a spin, and `(spins, weights)` pairs of any arity."""
    size = np.shape(biases)[-1]
    factors = []
    for spins, weights in [(np.arange(size)[:, None], biases), *couplings]:
        scopes = np.asarray(spins, np.int32)
        arity = scopes.shape[1]
        signs = (-1.0) ** (arity - np.bitwise_count(np.arange(1 << arity)))
        factors.append(Factors(scopes, np.reshape(weights, (-1, len(scopes), 1)) * signs))
    return FactorGraph(size, factors)


def spin_terms(graph: FactorGraph) -> list[SpinTerms]:
    """The graph in Ising form, by arity. The first entry holds a bias for every spin.

    Which terms appear depends on the structure alone, up to arity 2. Higher terms of weight 0
    are left out, as one wide table would otherwise bring thousands of them.
    """
    found: dict[int, list[SpinTerms]] = {
        1: [SpinTerms(np.arange(graph.size)[:, None], np.zeros((graph.batch, graph.size)))]
    }
    for group in graph.factors:
        weights = _walsh_transform(_softened(group.log_tables), group.arity)
        weights = np.broadcast_to(weights, (graph.batch, *weights.shape[1:]))
        for subset in range(1, 1 << group.arity):
            columns = [i for i in range(group.arity) if subset >> (group.arity - 1 - i) & 1]
            kept = (np.abs(weights[..., subset]) > 1e-12).any(axis=0) | (group.arity <= 2)
            if kept.any():
                terms = SpinTerms(np.sort(group.spins[kept][:, columns]), weights[:, kept, subset])
                found.setdefault(len(columns), []).append(terms)
    return [_merged(found[arity]) for arity in sorted(found)]


def _softened(log_tables: Floats) -> Floats:
    forbidden = np.isneginf(log_tables)
    rarest = np.where(forbidden, 0.0, log_tables).min(axis=-1, keepdims=True)
    return np.where(forbidden, rarest - FORBIDDEN_PENALTY, log_tables)


def _walsh_transform(tables: Floats, arity: int) -> Floats:
    """The weight of each subset of a table's spins, indexed like the table."""
    weights = tables.reshape(*tables.shape[:2], *[2] * arity)
    for axis in range(2, 2 + arity):
        down, up = weights.take(0, axis), weights.take(1, axis)
        weights = np.stack([up + down, up - down], axis) / 2
    return weights.reshape(tables.shape)


def _merged(parts: list[SpinTerms]) -> SpinTerms:
    spins, term = np.unique(np.concatenate([p.spins for p in parts]), axis=0, return_inverse=True)
    weights = np.zeros((len(spins), len(parts[0].weights)))
    np.add.at(weights, term.ravel(), np.concatenate([p.weights.T for p in parts]))
    return SpinTerms(spins, weights.T)
