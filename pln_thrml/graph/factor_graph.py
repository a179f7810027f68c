"""The factor graph: P(x) ∝ exp Σ_f log_table_f[x_f], with some nodes clamped.

A node is a spin, with the values 0 and 1, unless its factors give it more values.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from pln_thrml.arrays import MAX_VALUES, Bools, Floats, Ints, log
from pln_thrml.errors import LimitError, PLNError

MAX_ARITY = 16


class Table(NamedTuple):
    """One factor's log-potentials, with an axis for the batch and one for each node."""

    nodes: Sequence[int]
    values: Floats

    def given(self, clamped: Mapping[int, int]) -> "Table":
        """The table over the nodes that are not clamped."""
        if clamped.keys().isdisjoint(self.nodes):
            return self
        index = [int(clamped[node]) if node in clamped else slice(None) for node in self.nodes]
        return Table([node for node in self.nodes if node not in clamped], self.values[:, *index])

    def spread_over(self, nodes: Sequence[int]) -> Floats:
        """The values, ready to broadcast against a table over `nodes`."""
        axes = [self.nodes.index(node) + 1 for node in nodes if node in self.nodes]
        spread = [slice(None) if node in self.nodes else None for node in nodes]
        return self.values.transpose(0, *axes)[:, *spread]


@dataclass(frozen=True, eq=False)
class Factors:
    """Factors of one shape.

    Attributes:
        nodes: `(count, arity)` indices of nodes.
        log_tables: `(batch, count, entries)`, in which the last node's value changes fastest.
            −∞ forbids a state.
        directed: Each table is P(last node | the others).
        values: How many values the nodes in each column have, if any has more than two.
    """

    nodes: Ints
    log_tables: Floats
    directed: bool = False
    values: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if self.arity > MAX_ARITY:
            raise LimitError(f"a factor joins {self.arity} nodes; split it to {MAX_ARITY} or fewer")
        if self.values and not 2 <= min(self.values) <= max(self.values) <= MAX_VALUES:
            raise LimitError(f"a factor has the shape {self.values}; use 2 to {MAX_VALUES} values")
        if not self.log_tables.max(initial=0.0) < np.inf:
            raise PLNError("a factor holds NaN or infinity; give finite, non-negative tables")

    @classmethod
    def table(cls, nodes: ArrayLike, potentials: ArrayLike, values: tuple[int, ...] = ()) -> Self:
        """Undirected factors from a non-negative potential for each state."""
        scopes = np.asarray(nodes, np.int32)
        entries = math.prod(values) if values else 1 << scopes.shape[1]
        return cls(scopes, log(np.reshape(potentials, (-1, len(scopes), entries))), False, values)

    @classmethod
    def conditional(cls, nodes: ArrayLike, p_true: ArrayLike) -> Self:
        """Directed factors from P(last spin is true) in each state of the other spins."""
        scopes = np.asarray(nodes, np.int32)
        true = np.reshape(p_true, (-1, len(scopes), 1 << scopes.shape[1] - 1))
        tables = np.empty((*true.shape[:2], 2 * true.shape[2]))
        tables[..., 0::2], tables[..., 1::2] = 1.0 - true, true
        return cls(scopes, log(tables), directed=True)

    @classmethod
    def gather(cls, tables: Iterable[Table], directed: bool = False) -> list[Self]:
        """Single tables of one graph, grouped by shape."""
        groups: dict[tuple[int, ...], list[Table]] = {}
        for table in tables:
            groups.setdefault(table.values.shape[1:], []).append(table)
        return [
            cls(
                np.array([table.nodes for table in group], np.int32),
                np.array([table.values for table in group]).reshape(1, len(group), -1),
                directed,
                shape,
            )
            for shape, group in groups.items()
        ]

    @property
    def arity(self) -> int:
        return int(self.nodes.shape[1])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values or (2,) * self.arity

    def row(self, index: int) -> Table:
        return Table(self.nodes[index].tolist(), self.log_tables[:, index].reshape(-1, *self.shape))


class Scopes(NamedTuple):
    """A group of factors without its numbers."""

    nodes: Ints
    shape: tuple[int, ...]
    directed: bool


@dataclass(frozen=True)
class Structure:
    """A graph without its numbers. Whatever is planned from it serves every equal structure."""

    size: int
    groups: tuple[tuple[bytes, tuple[int, ...], bool], ...]
    clamped: frozenset[int]

    def scopes(self) -> list[Scopes]:
        return [
            Scopes(np.frombuffer(nodes, np.int32).reshape(-1, len(shape)), shape, directed)
            for nodes, shape, directed in self.groups
        ]

    @cached_property
    def values(self) -> Ints:
        """How many values each node has.

        Raises:
            PLNError: A node does not exist, stands twice in a factor, or has two sizes.
        """
        groups = self.scopes()
        for nodes in [*[group.nodes for group in groups], np.array(list(self.clamped))]:
            _check_nodes(nodes, self.size)
        values = np.full(self.size, 2, np.int32)
        for nodes, shape, _ in groups:
            values[nodes] = shape
        for nodes, shape, _ in groups:
            if (repeated := nodes[(np.diff(np.sort(nodes)) == 0).any(axis=1)]).size:
                raise PLNError(f"the factor on {repeated[0].tolist()} names a node twice")
            if (disputed := nodes[values[nodes] != shape]).size:
                raise PLNError(f"the factors disagree on how many values node {disputed[0]} has")
        return values


@dataclass(frozen=True, eq=False)
class FactorGraph:
    """A distribution over `size` nodes, or a batch of them that differ only in their tables."""

    size: int
    factors: Sequence[Factors]
    clamped: Mapping[int, int] = field(default_factory=dict)
    names: Sequence[Any] = ()

    @cached_property
    def batch(self) -> int:
        sizes = {len(group.log_tables) for group in self.factors} - {1}
        if len(sizes) > 1:
            raise PLNError(f"the factors hold batches of {sorted(sizes)} tables; use one size")
        return sizes.pop() if sizes else 1

    @cached_property
    def structure(self) -> Structure:
        groups = tuple(
            (group.nodes.astype(np.int32, copy=False).tobytes(), group.shape, group.directed)
            for group in self.factors
        )
        return Structure(self.size, groups, frozenset(self.clamped))

    @property
    def values(self) -> Ints:
        """How many values each node has."""
        return self.structure.values

    def check_outcomes(self, nodes: Ints, values: Ints) -> None:
        """Raises `PLNError` unless each node exists and has its value."""
        _check_nodes(nodes, self.size)
        counts = self.values[nodes]
        for at in np.flatnonzero((values < 0) | (values >= counts))[:1]:
            raise PLNError(f"node {nodes[at]} has no value {values[at]}; use 0 to {counts[at] - 1}")

    def free_tables(self, places: Iterable[tuple[int, int]], nodes: Iterable[int]) -> list[Table]:
        """The factors at some groups and rows, given the clamps, so that they cover `nodes`.

        A node that none of them holds gets a table in which all its values are alike.
        """
        tables = [self.factors[group].row(row).given(self.clamped) for group, row in places]
        covered = {node for table in tables for node in table.nodes}
        bare = [node for node in nodes if node not in covered]
        return tables + [Table([node], np.zeros((1, self.values[node]))) for node in bare]

    def member(self, index: int) -> "FactorGraph":
        """One graph of the batch."""
        factors = [
            replace(group, log_tables=group.log_tables[[index]])
            if len(group.log_tables) > 1
            else group
            for group in self.factors
        ]
        return replace(self, factors=factors)

    def allows(self, states: Ints) -> Bools:
        """Which of the `(size, chains)` states have non-zero probability in the first member."""
        allowed = np.ones(states.shape[1], bool)
        for group in self.factors:
            forbidden = np.isneginf(group.log_tables[0])
            if not (hard := forbidden.any(axis=1)).any():
                continue
            rows = table_rows(states[group.nodes[hard].T], group.shape)
            allowed &= ~np.take_along_axis(forbidden[hard], rows, axis=1).any(axis=0)
        return allowed


def _check_nodes(nodes: Ints, size: int) -> None:
    if (outside := nodes[(nodes < 0) | (nodes >= size)]).size:
        raise PLNError(f"there is no node {outside[0]}; use 0 to {size - 1}")


def table_rows(states: Ints, shape: Iterable[int]) -> Ints:
    """Table indices from the values of a factor's nodes, which lie along the first axis."""
    rows = np.zeros(states.shape[1:], np.int32)
    for state, values in zip(states, shape, strict=True):
        rows = rows * values + state
    return rows


def strides(shape: Sequence[int]) -> list[int]:
    """How far a table's index moves for one step in each node's value."""
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
