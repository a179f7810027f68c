"""Random forests over a core of tables, flattened into the arrays that `tree_gibbs` walks.

A *visit* updates one node. For each factor of that node it makes a *read*: it works out a row from
the neighbours outside the forest, and takes that row from each of the read's *planes*. The planes
hold differences of the factor's log-potentials, which are all that a conditional needs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.graph import Table
from pln_thrml.graph.factor_graph import strides
from pln_thrml.graph.forests import Forest, Forests
from pln_thrml.sampling.kernels import look_up, loop, padded, size_class

PARTITIONS = 4
"""Sweeps take turns among these, so that most couplings lie in some tree."""
_BUNDLE = 4  # neighbours that are read in one pass over the chains


class TreeLayout(NamedTuple):
    partitions: jax.Array
    """The range of blocks in each."""
    blocks: jax.Array
    """The range of visits in each."""
    visits: jax.Array
    """The node, its number of values, its parent, and its ranges of reads alone and with it."""
    reads: jax.Array
    """An offset into the planes, a plane's size, and a range of bundles."""
    bundles: jax.Array
    """Neighbours, and their strides."""

    def locate(self, state: jax.Array, read: jax.Array, origin: jax.Array) -> tuple[jax.Array, ...]:
        """Each chain's entry in a read's first plane, and the distance to the next plane."""
        offset, plane, first, end = look_up(self.reads, read)

        def add(bundle: jax.Array, rows: jax.Array) -> jax.Array:
            row = look_up(self.bundles, bundle)
            return rows + sum(row[_BUNDLE + i] * look_up(state, row[i]) for i in range(_BUNDLE))

        return loop(first + 1, end, add, add(first, origin + offset)), plane


class LaidOut(NamedTuple):
    layout: TreeLayout
    planes: Floats
    """For each member of the tables' batch. Read i, for i below their number, is table i whole."""
    reads_a_sweep: int


def lay_out_trees(
    tables: Sequence[Table], values: list[int], rows: int, rng: np.random.Generator
) -> LaidOut:
    """For finite tables and a state of `rows` rows, whose last is always 0."""
    builder, forests = _Builder(tables, values, rows - 1), Forests(tables, values)
    partitions = []
    for _ in range(PARTITIONS):
        first = len(builder.blocks)
        for forest in forests.partition(rng):
            builder.add_block(forest, forests.factors_of)
        partitions.append((first, len(builder.blocks)))
    # Ample room for each node, so that the sizes of two graphs seldom differ.
    parts = (builder.blocks, 4), (builder.visits, 4), (builder.reads, 64), (builder.bundles, 64)
    arrays = [padded(part, size_class(len(part), room * rows)) for part, room in parts]
    layout = TreeLayout(*jax.device_put([np.array(partitions, np.int32), *arrays]))
    reads = (len(builder.reads) - len(tables)) // PARTITIONS
    return LaidOut(layout, np.hstack(builder.planes), reads)


class _Builder:
    def __init__(self, tables: Sequence[Table], values: list[int], zero_row: int) -> None:
        self._tables, self._values, self._zero_row, self._size = tables, values, zero_row, 0
        self._known: dict[tuple[int, int, int | None], tuple[int, ...]] = {}
        self.planes: list[Floats] = []
        self.bundles: list[list[int]] = []
        self.visits: list[tuple[int, ...]] = []
        self.blocks: list[tuple[int, int]] = []
        self.reads = [self._add_planes(logs[:, None], list(nodes)) for nodes, logs in tables]

    def add_block(self, forest: Forest, factors_of: dict[int, list[int]]) -> None:
        self.blocks.append((len(self.visits), len(self.visits) + len(forest)))
        for node, parent in forest.items():
            alone, shared = [], []
            for index in factors_of[node]:
                inside = [other for other in self._tables[index].nodes if other in forest]
                if len(inside) == 1:
                    alone.append(self._read(index, node, None))
                elif parent in inside:
                    shared.append(self._read(index, node, parent))
            start, middle = len(self.reads), len(self.reads) + len(alone)
            self.reads += alone + shared
            above = self._zero_row if parent is None else parent
            self.visits.append((node, self._values[node], above, start, middle, len(self.reads)))

    def _read(self, index: int, node: int, parent: int | None) -> tuple[int, ...]:
        """Alone, a plane for each value above 0. With a parent: φ(1, j) − φ(0, j) for its values
        j = 0 and 1, and φ(0, 1) − φ(0, 0)."""
        if (index, node, parent) not in self._known:
            table = self._tables[index]
            inside = [node] if parent is None else [node, parent]
            others = [other for other in table.nodes if other not in inside]
            logs = table.spread_over(inside + others)
            planes = logs[:, 1:] - logs[:, :1]
            if parent is not None:
                at_false = logs[:, 0, 1:] - logs[:, 0, :1]
                planes = np.concatenate([planes[:, 0], at_false], axis=1)
            self._known[index, node, parent] = self._add_planes(planes, others)
        return self._known[index, node, parent]

    def _add_planes(self, planes: Floats, neighbours: list[int]) -> tuple[int, ...]:
        """`planes` has the axes batch, plane, and one for each neighbour."""
        spare = -len(neighbours) % _BUNDLE if neighbours else _BUNDLE
        rows, steps = neighbours + [self._zero_row] * spare, strides(planes.shape[2:]) + [0] * spare
        offset, first = self._size, len(self.bundles)
        for start in range(0, len(rows), _BUNDLE):
            self.bundles.append(rows[start : start + _BUNDLE] + steps[start : start + _BUNDLE])
        self.planes.append(planes.reshape(len(planes), -1))
        self._size += planes[0].size
        return offset, planes[0, 0].size, first, len(self.bundles)
