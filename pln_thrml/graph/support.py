"""The values that a graph's clamps and forbidden states rule out, found without any sampling."""

from collections import deque

import numpy as np

from pln_thrml.arrays import Bools
from pln_thrml.graph.factor_graph import FactorGraph


def possible_values(graph: FactorGraph) -> Bools:
    """A `(batch, size, most values)` array that is false where a node cannot have a value.

    A value is ruled out when one table allows it only together with values that are ruled out.
    On a tree that finds every such value. On a graph with loops it may miss some.
    """
    values = graph.values
    possible = np.tile(np.arange(values.max(initial=2)) < values[:, None], (graph.batch, 1, 1))
    for node, value in graph.clamped.items():
        possible[:, node] &= np.arange(possible.shape[2]) == value

    tables = [
        group.row(row)
        for group in graph.factors
        for row in np.flatnonzero(np.isneginf(group.log_tables).any(axis=(0, 2))).tolist()
    ]
    tables_of: dict[int, list[int]] = {}
    for index, table in enumerate(tables):
        for node in table.nodes:
            tables_of.setdefault(node, []).append(index)

    queue, queued = deque(range(len(tables))), set(range(len(tables)))
    while queue:
        index = queue.popleft()
        nodes, logs = tables[index]
        allowed = logs > -np.inf
        for axis, node in enumerate(nodes):
            shape = [-1 if other == axis else 1 for other in range(len(nodes))]
            allowed = allowed & possible[:, node, : values[node]].reshape(graph.batch, *shape)
        for axis, node in enumerate(nodes):
            left = allowed.any(axis=tuple(1 + i for i in range(len(nodes)) if i != axis))
            if (left != possible[:, node, : values[node]]).any():
                possible[:, node, : values[node]] = left
                queue.extend(other for other in tables_of[node] if other not in queued)
                queued.update(tables_of[node])
        queued.remove(index)
    return possible
