"""Variable elimination: dynamic programming that turns factors into conditional tables.

Summing out x leaves a message m(S) = log Σ_x exp φ(x, S) on its neighbours S, and the table
P(x | S) = exp(φ − m). Read in reverse order, those tables are the same distribution, directed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.errors import ImpossibleError


@dataclass(frozen=True, eq=False)
class Table:
    """Log-potentials of shape `(batch, 2, …, 2)`, one axis for each spin."""

    spins: Sequence[int]
    values: Floats

    def given(self, clamped: Mapping[int, bool]) -> "Table":
        """The table over the spins that are not clamped."""
        index = [int(clamped[spin]) if spin in clamped else slice(None) for spin in self.spins]
        return Table([spin for spin in self.spins if spin not in clamped], self.values[:, *index])

    def spread_over(self, spins: Sequence[int]) -> Floats:
        """The values, ready to broadcast against a table over `spins`."""
        axes = [self.spins.index(spin) + 1 for spin in spins if spin in self.spins]
        shape = [2 if spin in self.spins else 1 for spin in spins]
        return self.values.transpose(0, *axes).reshape(-1, *shape)


def eliminate(
    tables: Iterable[Table], separators: Mapping[int, Sequence[int]]
) -> tuple[list[Floats], list[Table]]:
    """Sum out the keys of `separators` in order.

    Returns P(spin is true | its separator) for each, as `(batch, 2**len(separator))`, and the
    tables that remain on other spins.

    Raises:
        ImpossibleError: Every state is forbidden.
    """
    position = {spin: index for index, spin in enumerate(separators)}
    last = len(position)
    buckets: list[list[Table]] = [[] for _ in range(last + 1)]

    def place(table: Table) -> None:
        if table.spins:
            buckets[min([position.get(spin, last) for spin in table.spins])].append(table)
        elif table.values.min() == -np.inf:
            raise ImpossibleError("what is given has probability 0; clamp fewer spins")

    for table in tables:
        place(table)
    conditionals = []
    for bucket, (spin, separator) in zip(buckets, separators.items(), strict=False):
        scope = [spin, *separator]
        joint = np.zeros((1, 2, *[1] * len(separator)))
        for table in sorted(bucket, key=lambda table: table.values.size):
            joint = joint + table.spread_over(scope)
        bucket.clear()
        message = np.logaddexp(joint[:, 0], joint[:, 1])
        place(Table(separator, message))
        p_true = np.exp(joint[:, 1] - np.maximum(message, -1e300))  # 0 where S is impossible
        conditionals.append(p_true.reshape(len(p_true), -1))
    return conditionals, buckets[last]
