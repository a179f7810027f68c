"""Spanning trees: the heaviest, the most informative about some data, and random ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import rustworkx as rx
from numpy.typing import ArrayLike

from pln_thrml.arrays import MISSING, Floats, Ints
from pln_thrml.errors import LimitError, PLNError

MAX_TOTAL_VALUES = 16_384
"""Over all columns. Every pair of them is counted, which then takes 2 GB."""
_CELLS_AT_ONCE = 2**22
_JITTER = 0.5


class Tree(NamedTuple):
    """A rooted forest. Both arrays may have leading batch axes, and may be traced."""

    parents: Any
    """Each node's parent. A root is its own."""
    order: Any
    """The nodes, with parents before their children."""

    @classmethod
    def from_edges(cls, size: int, edges: ArrayLike) -> Self:
        graph: rx.PyGraph[None, None] = rx.PyGraph()
        graph.add_nodes_from([None] * size)
        graph.add_edges_from_no_data([(a, b) for a, b in np.reshape(edges, (-1, 2)).tolist()])
        roots = sorted(map(min, rx.connected_components(graph)))
        if graph.num_edges() != size - len(roots):
            raise PLNError("these edges hold a loop; choose a tree among them with maximum_tree")
        parents, order = np.arange(size), list(roots)
        for parent, child in [edge for root in roots for edge in rx.dfs_edges(graph, root)]:
            parents[child] = parent
            order.append(child)
        return cls(parents, np.array(order))

    @classmethod
    def stack(cls, trees: Sequence["Tree"]) -> Self:
        return cls(*map(np.stack, zip(*trees, strict=True)))


def grid_edges(rows: int, columns: int) -> Ints:
    """Those between neighbouring pixels, which are numbered row by row."""
    return np.array(rx.generators.grid_graph(rows, columns).edge_list(), int).reshape(-1, 2)


def maximum_tree(size: int, edges: ArrayLike, weights: ArrayLike) -> Tree:
    """The spanning forest of the greatest total weight."""
    from scipy.sparse import coo_array, csgraph

    pairs, heavy = np.reshape(edges, (-1, 2)).astype(int), np.asarray(weights, float)
    lengths = heavy.max(initial=0) + 1 - heavy  # above 0, which would mean no edge
    tree = csgraph.minimum_spanning_tree(coo_array((lengths, tuple(pairs.T)), shape=(size, size)))
    return Tree.from_edges(size, np.transpose(tree.nonzero()))


def random_trees(edges: ArrayLike, count: int, seed: int = 0, size: int | None = None) -> Tree:
    """A batch of spanning trees of a graph, each the heaviest under random weights."""
    pairs, rng = np.reshape(edges, (-1, 2)), np.random.default_rng(seed)
    nodes = size or pairs.max() + 1
    return Tree.stack([maximum_tree(nodes, pairs, rng.random(len(pairs))) for _ in range(count)])


def chow_liu(rows: ArrayLike) -> Tree:
    """The tree of the most mutual information among columns of values 0, 1, … or `MISSING`.

    Columns that tell nothing about each other are not joined.
    """
    return Tree(*[part[0] for part in chow_liu_ensemble(rows, 1)])


def chow_liu_ensemble(rows: ArrayLike, count: int, seed: int = 0) -> Tree:
    """A batch of the Chow–Liu tree and of others, for which the informations are jittered."""
    information = mutual_information(np.asarray(rows))
    edges = np.argwhere(np.triu(information, 1) > 1e-9)
    jitter = np.random.default_rng(seed).lognormal(0, _JITTER, (count, len(edges)))
    jitter[0] = 1
    return Tree.stack(
        [maximum_tree(len(information), edges, w) for w in jitter * information[*edges.T]]
    )


def mutual_information(rows: Ints) -> Floats:
    """Of each pair of columns, over the rows that hold both. One matrix product counts them all."""
    from scipy.special import xlogy

    sizes = np.maximum(rows.max(axis=0, initial=0).astype(int) + 1, 1)
    if sizes.sum() > MAX_TOTAL_VALUES:
        raise LimitError(
            f"the {len(sizes):,} columns have {sizes.sum():,} values in all, and the limit is"
            f" {MAX_TOTAL_VALUES:,}; use fewer columns, or group their values"
        )
    columns = np.repeat(np.arange(len(sizes)), sizes)
    starts = sizes.cumsum() - sizes
    values = (np.arange(len(columns)) - starts[columns]).astype(rows.dtype)
    counts = np.zeros((len(columns), len(columns)))
    step = max(_CELLS_AT_ONCE // len(columns), 256)
    for first in range(0, len(rows), step):
        indicators = (rows[first : first + step, columns] == values).astype(np.float32)
        counts += indicators.T @ indicators

    def by_column(table: Floats) -> Floats:
        return np.add.reduceat(table, starts, axis=0)

    def entropy_term(table: Floats) -> Floats:
        terms: Floats = xlogy(table, table)
        return terms

    margins = by_column(counts)  # of the second column's value, where the first is not missing
    totals = by_column(margins.T)
    single = by_column(entropy_term(margins).T)
    joint = by_column(by_column(entropy_term(counts)).T)
    return (joint - single - single.T + entropy_term(totals)) / np.maximum(totals, 1e-300)


def pair_counts(rows: Ints, tree: Tree, values: int) -> Floats:
    """`(columns, own value, parent's value)`, over the rows that hold both."""
    size = len(tree.parents)
    counts, step = np.zeros(size * values**2), _CELLS_AT_ONCE // size + 1
    for first in range(0, len(rows), step):
        own, other = (part := rows[first : first + step]), part[:, tree.parents]
        cells = (np.arange(size) * values + own) * values + other
        counts += np.bincount(cells[(own != MISSING) & (other != MISSING)], minlength=len(counts))
    return counts.reshape(-1, values, values)
