"""Weights on the cells of a chip: what a driver would load."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pln_thrml.arrays import Floats, Ints
from pln_thrml.chip.specification import Chip

WIRE = -1


@dataclass(frozen=True, eq=False)
class Layout:
    """Attributes:
    cells: `(count, 2)` rows and columns.
    edges: Pairs of indices into `cells`.
    holders: For each cell, the node of the factor graph that it holds all or a bit of, or `WIRE`.
    """

    chip: Chip
    cells: Ints
    biases: Floats
    edges: Ints
    couplings: Floats
    holders: Ints

    @property
    def colours(self) -> Ints:
        colours: Ints = self.cells.sum(axis=1) % 2
        return colours

    @cached_property
    def shifts(self) -> Ints:
        """Where copies can lie side by side. The first is the layout itself."""
        shifts, taken = [(0, 0)], np.zeros((self.chip.rows, self.chip.columns), bool)
        if len(self.cells):
            taken[*self.cells.T] = True
            least, end = -self.cells.min(axis=0), taken.shape - self.cells.max(axis=0)
            for shift in np.ndindex(*end - least):
                if not taken[*(moved := (self.cells + least + shift).T)].any():
                    taken[*moved] = True
                    shifts.append(tuple(least + shift))
        return np.array(shifts)

    def tiled(self) -> "Layout":
        """The chip filled with copies, each an independent Markov chain."""
        copies = len(self.shifts)
        firsts = len(self.cells) * np.arange(copies)
        return Layout(
            self.chip,
            (self.shifts[:, None] + self.cells).reshape(-1, 2),
            np.tile(self.biases, copies),
            (firsts[:, None, None] + self.edges).reshape(-1, 2),
            np.tile(self.couplings, copies),
            np.tile(self.holders, copies),
        )
