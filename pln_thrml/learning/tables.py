"""Knowledge from a table: base rates, and links along the tree that explains the table best."""

from collections.abc import Iterator

import numpy as np

from pln_thrml.arrays import MISSING, Floats
from pln_thrml.graph.fitting import with_margins
from pln_thrml.graph.spanning import chow_liu, pair_counts
from pln_thrml.knowledge.names import Column
from pln_thrml.knowledge.tables import Data
from pln_thrml.knowledge.terms import Term
from pln_thrml.truth import confidence_of


def learned_atoms(data: Data) -> Iterator[Term]:
    """Each row counts as one piece of evidence."""
    columns, rows = data
    rates = []
    for column, cells in zip(columns, rows.T, strict=True):
        counts = np.bincount(cells[cells != MISSING], minlength=len(column.values))
        rates.append(counts / counts.sum())
        yield from column.declaration()
        for value, term in column.propositions().items():
            yield "=", ("STV", term), _truth(rates[-1][value], int(counts.sum()))
    tree = chow_liu(rows)
    pairs = pair_counts(rows, tree, max(map(len, rates)))
    for child in tree.order:
        if (parent := tree.parents[child]) != child:
            table = pairs[child, : len(rates[child]), : len(rates[parent])].T
            # Where cells are missing, a pair's counts differ from its base rates.
            joint = with_margins(table / table.sum() + 1e-12, rates[parent], rates[child])
            yield from _links(columns[parent], columns[child], joint, table.sum(axis=1))


def _links(parent: Column, child: Column, joint: Floats, seen: Floats) -> Iterator[Term]:
    for row, antecedent in parent.propositions().items():
        for value, consequent in child.propositions().items() if seen[row] else ():
            strength = joint[row, value] / joint[row].sum()
            yield ("Implication", antecedent, consequent), _truth(strength, seen[row])


def _truth(strength: float, count: float) -> Term:
    return "stv", round(float(strength), 8), round(float(confidence_of(count)), 8)
