"""A graph rewritten over free spins alone, with each node read back as a function of them.

A many-valued node becomes the bits of its value. A clamped node needs no spin, and neither does
one that its parents determine, whose certain table would stop Gibbs sampling.
"""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from pln_thrml.arrays import log
from pln_thrml.errors import LimitError
from pln_thrml.graph.elimination import merge
from pln_thrml.graph.factor_graph import FactorGraph, Table

MAX_ARITY = 7
_MOST_INPUTS = 4


class Binary(NamedTuple):
    tables: list[Table]
    readouts: list[Table]
    """Each node's value for each state of a few spins."""
    holders: list[int]
    """The node that each spin belongs to."""

    def floored(self, depth: float) -> "Binary":
        """No state of a table is more than e^depth times rarer than its likeliest."""
        tables = [
            Table(spins, np.maximum(values - values.max(), -depth)) for spins, values in self.tables
        ]
        return self._replace(tables=tables)


def binary_form(graph: FactorGraph, negligible: float = 0.0) -> Binary:
    """Of one graph. A node counts as determined if its other values have a `negligible` chance.

    If that is 0, the distribution of the nodes stays exactly as it is.
    """
    rows = [(g.row(i), g.directed) for g in graph.factors for i in range(len(g.nodes))]
    own = {table.nodes[-1]: table for table, directed in rows if directed}
    parents = {node: own[node].nodes[:-1] if node in own else () for node in range(graph.size)}
    readouts: dict[int, Table] = {}
    holders: list[int] = []
    tables = []
    for node in TopologicalSorter(parents).static_order():
        if node in graph.clamped:
            readouts[node] = _readout([], [int(graph.clamped[node])])
        elif node in own and (function := _as_function(own[node], readouts, negligible)):
            readouts[node] = function
        else:
            count = int(graph.values[node])
            bits = (count - 1).bit_length()
            spins = list(range(len(holders), len(holders) + bits))
            codes = (np.arange(1 << bits) % count).reshape(1, *[2] * bits)
            holders += [node] * bits
            readouts[node] = _readout(spins, codes)
            tables.append(Table(spins, -np.log(np.bincount(codes.ravel())[codes])))
    for table, _ in rows:
        inputs = [readouts[node] for node in table.nodes]
        if (arity := len(_spins_of(inputs))) > MAX_ARITY:
            raise LimitError(
                f"this does not fit a chip: one table joins {arity} spins, and the limit is"
                f" {MAX_ARITY}; give that conclusion fewer causes, or its variables fewer values"
            )
        if arity and np.abs((composed := _compose(table, inputs)).values).max() > negligible:
            tables.append(composed)
    return Binary(merge(tables), [readouts[node] for node in range(graph.size)], holders)


def _readout(spins: Sequence[int], values: Any) -> Table:
    """A table of whole numbers."""
    return Table(spins, np.asarray(values))


def _spins_of(readouts: list[Table]) -> list[int]:
    return sorted({spin for readout in readouts for spin in readout.nodes})


def _compose(table: Table, inputs: list[Table]) -> Table:
    """The table over the spins behind its first nodes. The axes of any later nodes stay."""
    spins = _spins_of(inputs)
    values: list[Any] = [readout.spread_over(spins) for readout in inputs]
    return Table(spins, table.values[np.zeros(1, int), *values])


def _as_function(conditional: Table, readouts: dict[int, Table], negligible: float) -> Table | None:
    inputs = [readouts[parent] for parent in conditional.nodes[:-1]]
    if len(_spins_of(inputs)) > _MOST_INPUTS:
        return None
    spins, logs = _compose(conditional, inputs)
    is_determined = ((logs > log(negligible)).sum(axis=-1) == 1).all()
    return _readout(spins, logs.argmax(axis=-1)) if is_determined else None
