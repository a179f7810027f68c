"""The easy end of a tempering ladder: a tree model that can be drawn from directly.

It is fitted to the states in which ordinary chains got stuck. So it visits every mode that they
found, however narrow, where a hot version of the graph itself would forget the narrow ones.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from pln_thrml.arrays import Floats, Ints
from pln_thrml.graph import Table
from pln_thrml.graph.spanning import maximum_tree


def fitted_tree(tables: Sequence[Table], values: Sequence[int], states: Ints) -> list[Table]:
    """A directed table for each node of `tables`, given at most one node that shares a table.

    The edges are those of the most mutual information in the `(size, samples)` states.
    """
    edges = sorted({pair for table in tables for pair in combinations(sorted(table.nodes), 2)})
    information = [_information(_counts(edge, values, states)) for edge in edges]
    parents = maximum_tree(len(values), edges, information).parents.tolist()
    fitted = []
    for node in sorted({node for table in tables for node in table.nodes}):
        family = [node] if parents[node] == node else [parents[node], node]
        counts = _counts(family, values, states)
        fitted.append(Table(family, np.log(counts / counts.sum(axis=-1, keepdims=True))[None]))
    return fitted


def _counts(nodes: Sequence[int], values: Sequence[int], states: Ints) -> Floats:
    """With a little more in each cell, so that no state is ruled out."""
    shape = [values[node] for node in nodes]
    cells = np.ravel_multi_index(tuple(states[list(nodes)]), shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape) + 1 / shape[-1]


def _information(counts: Floats) -> float:
    joint = counts / counts.sum()
    return float((joint * np.log(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))).sum())
