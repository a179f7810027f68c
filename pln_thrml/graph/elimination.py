"""Variable elimination: dynamic programming that turns factors into conditional tables.

Summing out x leaves a message m(S) = log Σ_x exp φ(x, S) on its neighbours S, and the table
P(x | S) = exp(φ − m). Read in reverse order, those tables are the same distribution, directed.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.errors import ImpossibleError
from pln_thrml.graph.factor_graph import Table


def eliminate(
    tables: Iterable[Table], separators: Mapping[int, Sequence[int]]
) -> tuple[list[Floats], list[Table]]:
    """Sum out the keys of `separators` in order.

    Returns P(node | its separator) for each, with the axes batch, node and separator, and the
    tables that remain on other nodes.

    Raises:
        ImpossibleError: Every state is forbidden.
    """
    position = {node: index for index, node in enumerate(separators)}
    last = len(position)
    buckets: list[list[Table]] = [[] for _ in range(last + 1)]

    def place(table: Table) -> None:
        if table.nodes:
            buckets[min([position.get(node, last) for node in table.nodes])].append(table)
        elif table.values.min() == -np.inf:
            raise ImpossibleError("what is given has probability 0; clamp fewer nodes")

    for table in tables:
        place(table)
    conditionals = []
    for bucket, (node, separator) in zip(buckets, separators.items(), strict=False):
        joint = combine(bucket, [node, *separator]) if bucket else np.zeros((1, 2))
        bucket.clear()
        conditional, message = normalise(joint)
        place(Table(separator, message))
        conditionals.append(conditional)
    return conditionals, buckets[last]


def combine(tables: Iterable[Table], scope: Sequence[int]) -> Floats:
    """The sum of log-tables, the smallest first so that most additions are short."""
    joint, *others = sorted([table.spread_over(scope) for table in tables], key=np.size)
    for values in others:
        joint = joint + values
    return joint


def merge(tables: Iterable[Table]) -> list[Table]:
    """Each table absorbs those whose nodes it holds."""
    kept: list[list[Table]] = []
    holders: dict[int, list[list[Table]]] = {}
    for table in sorted(tables, key=lambda table: -len(table.nodes)):
        hosts = holders.get(min(table.nodes, key=lambda node: len(holders.get(node, ()))), [])
        if host := next((host for host in hosts if {*table.nodes} <= {*host[0].nodes}), None):
            host.append(table)
        else:
            kept.append([table])
            for node in table.nodes:
                holders.setdefault(node, []).append(kept[-1])
    return [Table(group[0].nodes, combine(group, group[0].nodes)) for group in kept]


def normalise(joint: Any) -> tuple[Any, Any]:
    """Probabilities along axis 1, which are 0 where nothing is possible, and the log of the sum.

    It serves NumPy's arrays and JAX's alike.
    """
    xp = joint.__array_namespace__()
    peak = joint.max(axis=1, keepdims=True)
    weights = xp.exp(joint - xp.maximum(peak, -1e30))
    total = weights.sum(axis=1, keepdims=True)
    total = total + (total == 0)
    return weights / total, (peak + xp.log(total))[:, 0]
