"""The factor graph: P(x) ∝ exp Σ_f log_table_f[x_f], with some spins clamped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pln_thrml.arrays import Bools, Floats, Ints, log
from pln_thrml.errors import LimitError, PLNError

MAX_ARITY = 16


@dataclass(frozen=True, eq=False)
class Factors:
    """Factors of one arity.

    Attributes:
        spins: `(count, arity)` indices.
        log_tables: `(batch, count, 2**arity)`, with the first spin as the highest bit of the
            index. −∞ forbids a state.
        directed: Each table is P(last spin | the others).
    """

    spins: Ints
    log_tables: Floats
    directed: bool = False

    def __post_init__(self) -> None:
        if self.arity > MAX_ARITY:
            raise LimitError(f"a factor joins {self.arity} spins; split it to {MAX_ARITY} or fewer")
        if not self.log_tables.max(initial=0.0) < np.inf:
            raise PLNError("a factor holds NaN or infinity; give finite, non-negative tables")

    @classmethod
    def table(cls, spins: ArrayLike, potentials: ArrayLike) -> Self:
        """Undirected factors from `2**arity` non-negative potentials each."""
        scopes = np.asarray(spins, np.int32)
        return cls(scopes, log(np.reshape(potentials, (-1, len(scopes), 1 << scopes.shape[1]))))

    @classmethod
    def conditional(cls, spins: ArrayLike, p_true: ArrayLike) -> Self:
        """Directed factors from P(last spin is true) in each state of the other spins."""
        scopes = np.asarray(spins, np.int32)
        true = np.reshape(p_true, (-1, len(scopes), 1 << scopes.shape[1] - 1))
        tables = np.empty((*true.shape[:2], 2 * true.shape[2]))
        tables[..., 0::2], tables[..., 1::2] = 1.0 - true, true
        return cls(scopes, log(tables), directed=True)

    @property
    def arity(self) -> int:
        return int(self.spins.shape[1])


@dataclass(frozen=True)
class Structure:
    """A graph without its numbers. Whatever is planned from it serves every equal structure."""

    size: int
    groups: tuple[tuple[int, bytes, bool], ...]
    clamped: frozenset[int]

    def scopes(self) -> list[tuple[Ints, bool]]:
        """The spins of each group of factors, and whether the group is directed."""
        return [
            (np.frombuffer(spins, np.int32).reshape(-1, arity), directed)
            for arity, spins, directed in self.groups
        ]

    def validate(self) -> None:
        """Refuse spins that do not exist, and factors that name one twice."""
        scopes = [spins for spins, _ in self.scopes()]
        for spins in [*scopes, np.array(list(self.clamped))]:
            if (outside := spins[(spins < 0) | (spins >= self.size)]).size:
                raise PLNError(f"there is no spin {outside[0]}; use 0 to {self.size - 1}")
        for spins in scopes:
            if (repeated := spins[(np.diff(np.sort(spins)) == 0).any(axis=1)]).size:
                raise PLNError(f"the factor on {repeated[0].tolist()} names a spin twice")


@dataclass(frozen=True, eq=False)
class FactorGraph:
    """A distribution over `size` spins, or a batch of them that differ only in their tables."""

    size: int
    factors: Sequence[Factors]
    clamped: Mapping[int, bool] = field(default_factory=dict)
    names: Sequence[str] = ()

    @cached_property
    def batch(self) -> int:
        sizes = {len(group.log_tables) for group in self.factors} - {1}
        if len(sizes) > 1:
            raise PLNError(f"the factors hold batches of {sorted(sizes)} tables; use one size")
        return sizes.pop() if sizes else 1

    @cached_property
    def structure(self) -> Structure:
        groups = tuple(
            (group.arity, group.spins.astype(np.int32, copy=False).tobytes(), group.directed)
            for group in self.factors
        )
        return Structure(self.size, groups, frozenset(self.clamped))

    def member(self, index: int) -> "FactorGraph":
        """One graph of the batch."""
        factors = [
            replace(group, log_tables=group.log_tables[[index]])
            if len(group.log_tables) > 1
            else group
            for group in self.factors
        ]
        return replace(self, factors=factors)

    def allows(self, states: Bools) -> Bools:
        """Which of the `(size, chains)` states have non-zero probability in the first member."""
        allowed = np.ones(states.shape[1], bool)
        for group in self.factors:
            forbidden = np.isneginf(group.log_tables[0])
            hard = forbidden.any(axis=1)
            rows = table_rows(states[group.spins[hard].T])
            allowed &= ~np.take_along_axis(forbidden[hard], rows, axis=1).any(axis=0)
        return allowed


def table_rows(values: Bools) -> Ints:
    """Table indices from the values of a factor's spins, which lie along the first axis."""
    rows = np.zeros(values.shape[1:], np.int32)
    for value in values:
        rows = rows << 1 | value
    return rows
