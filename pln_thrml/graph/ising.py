"""Between tables and Ising form: log P(s) = Σ_t weight_t · Π_{i ∈ t} s_i + const, s_i = ±1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from pln_thrml.arrays import Floats, Ints
from pln_thrml.graph.factor_graph import FactorGraph, Factors, Structure

# Ising weights are finite, so a forbidden state becomes e^40 times rarer than the rarest
# allowed one. That is far below any sampler's resolution, yet exact enough in float32.
FORBIDDEN_PENALTY = 40.0


@dataclass(frozen=True, eq=False)
class SpinTerms:
    """Products of equally many spins: biases at arity 1, couplings at arity 2, and so on."""

    nodes: Ints
    """`(count, arity)`, each row distinct: the spins in order, then any many-valued nodes."""
    weights: Floats
    """`(batch, count)`, then an axis for each many-valued node, whose value picks the weight."""

    @property
    def shape(self) -> tuple[int, ...]:
        many: tuple[int, ...] = self.weights.shape[2:]
        return (2,) * (int(self.nodes.shape[1]) - len(many)) + many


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
    """The graph in Ising form, by shape. The first entry holds a bias for every spin.

    Which terms appear depends on the structure alone, up to arity 2. Higher terms of weight 0
    are left out, as one wide table would otherwise bring thousands of them.
    """
    spins = np.flatnonzero(graph.values == 2)[:, None]
    found = [SpinTerms(spins, np.zeros((graph.batch, len(spins))))]
    for group in graph.factors:
        order = np.argsort(np.array(group.shape) > 2, kind="stable")
        scopes, arity = group.nodes[:, order], group.shape.count(2)
        tables = softened(group.log_tables).reshape(-1, len(scopes), *group.shape)
        weights = walsh_transform(tables.transpose(0, 1, *order + 2), arity)
        weights = np.broadcast_to(weights, (graph.batch, *weights.shape[1:]))
        present = np.abs(weights).max(axis=(0, *range(3, weights.ndim))) > 1e-12
        present |= group.arity <= 2
        present[:, 0] &= arity < group.arity  # over spins alone, this is a constant
        for subset in np.flatnonzero(present.any(axis=0)).tolist():
            columns = [i for i in range(arity) if subset >> (arity - 1 - i) & 1]
            kept = scopes[present[:, subset]]
            nodes = np.hstack([np.sort(kept[:, columns]), kept[:, arity:]])
            found.append(SpinTerms(nodes, weights[:, present[:, subset], subset]))
    shapes = sorted({terms.shape for terms in found}, key=lambda shape: (len(shape), shape))
    return [_merged([terms for terms in found if terms.shape == shape]) for shape in shapes]


def structure_of(terms: Sequence[SpinTerms], size: int, clamped: Iterable[int] = ()) -> Structure:
    """The terms without their weights: all that a compiled program depends on."""
    groups = tuple((term.nodes.astype(np.int32).tobytes(), term.shape, False) for term in terms)
    return Structure(size, groups, frozenset(clamped))


def softened(log_tables: Floats) -> Floats:
    """Tables, along the last axis, with a finite penalty in place of −∞."""
    forbidden = log_tables == -np.inf
    if not forbidden.any():
        return log_tables
    rarest = np.where(forbidden, 0.0, log_tables).min(axis=-1, keepdims=True)
    return np.where(forbidden, rarest - FORBIDDEN_PENALTY, log_tables)


def walsh_transform(tables: Floats, arity: int) -> Floats:
    """The weight of each subset of the first `arity` nodes, which are spins, as one axis."""
    for axis in range(2, 2 + arity):
        down, up = tables.take(0, axis), tables.take(1, axis)
        tables = np.stack([up + down, up - down], axis) / 2
    return tables.reshape(*tables.shape[:2], 1 << arity, *tables.shape[2 + arity :])


@cache
def walsh_matrix(arity: int) -> Floats:
    """`walsh_transform` as a matrix, with a row for each state and a column for each subset."""
    states = np.eye(1 << arity).reshape(1, -1, *[2] * arity)
    matrix: Floats = walsh_transform(states, arity)[0]
    return matrix


def _merged(parts: list[SpinTerms]) -> SpinTerms:
    spins, term = np.unique(np.concatenate([p.nodes for p in parts]), axis=0, return_inverse=True)
    summands = np.concatenate([part.weights.swapaxes(0, 1) for part in parts])
    weights = np.zeros((len(spins), *summands.shape[1:]))
    np.add.at(weights, term.ravel(), summands)
    return SpinTerms(spins, weights.swapaxes(0, 1))
