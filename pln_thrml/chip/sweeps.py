"""What a chip does: each sweep updates the cells of one colour, and then those of the other.

thrml runs the sweeps. The copies on a chip are independent, so they run as the chains of one copy.
"""

from collections.abc import Sequence

import numpy as np

from pln_thrml.arrays import Ints
from pln_thrml.chip.layout import Layout
from pln_thrml.graph import FactorGraph, Factors, SpinTerms, Table
from pln_thrml.sampling.block_gibbs import Patterns, block_chains
from pln_thrml.sampling.convergence import outcomes_of
from pln_thrml.sampling.shards import chain_count
from pln_thrml.sampling.starts import random_starts


class ChipChains:
    """Chains of cells, from which the nodes of a graph are read back."""

    def __init__(
        self, layout: Layout, readouts: Sequence[Table], values: Ints, rng: np.random.Generator
    ) -> None:
        """`readouts` gives each node's value for each state of a few cells."""
        # A graph in which everything is given has no cells, and thrml needs one.
        count = max(len(layout.cells), 1)
        biases, colours = np.resize(layout.biases, count), np.resize(layout.colours, count)
        cells = [Table([cell], np.arange(2.0)[None]) for cell in range(count)]
        values = np.append(values, [2] * count)
        self.graph = _unconstrained(values)
        """What is counted: the nodes, and then the cells, which must mix too."""
        patterns, self._outcomes = _patterns([*readouts, *cells], values)
        terms = [SpinTerms(np.arange(count)[:, None], biases[None])]
        if len(layout.edges):
            terms.append(SpinTerms(layout.edges, layout.couplings[None]))
        starts = random_starts(FactorGraph(count, []), rng, chain_count())
        self._cells = block_chains(terms, colours, patterns, starts, rng)

    def advance(self, sweeps: int) -> Ints:
        seen = self._cells.advance(sweeps)
        counts = np.zeros((self._outcomes[-1] + 1, seen.shape[1]), seen.dtype)
        np.add.at(counts, self._outcomes, seen)
        return counts

    def states(self) -> Ints:
        """Of the cells alone."""
        return self._cells.states()


def _unconstrained(values: Ints) -> FactorGraph:
    tables = [Table([node], np.zeros((1, count))) for node, count in enumerate(values)]
    return FactorGraph(len(values), Factors.gather(tables))


def _patterns(readouts: Sequence[Table], values: Ints) -> tuple[Patterns, Ints]:
    """Each state of a node's cells, and the outcome that it stands for."""
    width = max(len(readout.nodes) for readout in readouts)
    cells, states, outcomes = [], [], []
    for outcome, (node, value) in enumerate(outcomes_of(values)):
        inputs, function = readouts[node]
        if not inputs:  # a constant, which holds in both states of any cell
            inputs, function = [0], np.repeat(function, 2)[None]
        for state in np.argwhere(function[0] == value):
            cells.append(np.resize(inputs, width))
            states.append(np.resize(state, width))
            outcomes.append(outcome)
    return Patterns(np.array(cells), np.array(states, bool)), np.array(outcomes)
