"""What every back end takes and gives."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from pln_thrml.arrays import Floats, Ints, is_number
from pln_thrml.chip.layout import Layout
from pln_thrml.chip.specification import DEFAULT_CHIP, Chip
from pln_thrml.errors import LimitError, PLNError
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.ordering import Width

BUDGET = 2**36
"""The most spin updates that the tuned sampler spends on one graph: about a minute at worst."""
BUDGETED_CHAINS = 256
"""Those of one device. Further devices bring their own chains and their own budget."""

NARROW = Width(neighbours=20, entries=2**24)
"""The graphs from which exact draws can be made, to start chains that could not mix."""

UNSEEN_ERROR = 0.7
"""The standard error of a count of 0: what was never seen is not yet impossible."""

METHODS = (
    "exact",
    "forward",
    "gibbs",
    "tempering",
    "exact-draws",
    "stock",
    "stock-from-exact-draws",
    "tsu",
)
"""What can produce an estimate. A batch that needed several is named by the last of them."""


@dataclass(frozen=True)
class Request:
    """Estimate P(node has its value) for each of `spins`, to a standard error of `tolerance`."""

    spins: Sequence[int]
    tolerance: float = 0.003
    seed: int = 0
    values: Sequence[int] | int = 1
    """One for each of `spins`, or one for all."""
    chip: Chip = DEFAULT_CHIP
    """For the `tsu` back end."""

    def outcomes(self) -> Ints:
        """The nodes and their values, as two rows."""
        outcomes = np.empty((2, len(self.spins)), np.int32)
        outcomes[0], outcomes[1] = self.spins, self.values
        return outcomes

    def check(self, graph: FactorGraph) -> None:
        """Raises `PLNError` if the graph lacks a node or a value that is asked for or clamped."""
        nodes, values = np.asarray(self.spins), np.asarray(self.values)
        if any(part.size and part.dtype.kind not in "iub" for part in (nodes, values)):
            raise PLNError("this request names a fraction or a text; give whole numbers")
        if nodes.ndim != 1 or values.shape not in [(), nodes.shape]:
            raise PLNError("give this request a list of nodes, and one value or one for each node")
        if not is_number(self.tolerance, 1e-100, 1):
            raise PLNError(f"tolerance is {self.tolerance}; give a number above 0, up to 1")
        graph.check_outcomes(*np.broadcast_arrays(nodes.astype(int), values))
        graph.check_outcomes(np.array([*graph.clamped], int), np.array([*graph.clamped.values()]))

    def independent_samples(self, size: int, budget: int) -> int:
        """How many independent draws of `size` spins meet the tolerance at any probability."""
        samples = math.ceil(0.25 / self.tolerance**2)
        if samples * size > budget:
            raise LimitError(
                f"tolerance {self.tolerance:g} on {size:,} spins takes {samples * size:,} updates,"
                f" and the budget is {budget:,}; raise the tolerance"
            )
        return samples


@dataclass(frozen=True, eq=False)
class ChipRun:
    """What an answer took on a chip."""

    layout: Layout
    """One copy of the lowered graph."""
    sweeps: int
    """Those after which chains from dispersed starts agreed."""
    energy: float
    """An estimate in joules: every cell update that was made, at the chip's stated cost."""
    error: float
    """How far the lowering itself moved any answer. The standard error does not include it."""

    def figures(self) -> dict[str, float]:
        return {
            "cells": len(self.layout.cells),
            "copies": len(self.layout.shifts),
            "sweeps-to-converge": self.sweeps,
            "estimated-joules": float(f"{self.energy:.2g}"),
            "lowering-error": round(self.error, 4),
        }


@dataclass(frozen=True, eq=False)
class Estimate:
    """Probabilities and standard errors as `(batch, len(request.spins))`."""

    probability: Floats
    stderr: Floats
    samples: int
    """The number of samples behind each member of the batch, at least; 0 if exact."""
    burn_in: int = 0
    """The sweeps of each Markov chain that were not counted."""
    chip_run: ChipRun | None = None
    """That of the first member, on the `tsu` back end."""
    method: str = "exact"
    """What produced the numbers."""

    @classmethod
    def of_independent(cls, p: Floats, samples: int, method: str) -> Self:
        """Of one graph, from the frequencies in independent samples."""
        stderr = np.maximum(np.sqrt(p * (1 - p) / samples), UNSEEN_ERROR / samples)
        return cls(p[None], stderr[None], samples, method=method)

    @classmethod
    def concatenate(cls, members: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([member.probability for member in members]),
            np.concatenate([member.stderr for member in members]),
            min(member.samples for member in members),
            max(member.burn_in for member in members),
            members[0].chip_run,
            max([member.method for member in members], key=METHODS.index),
        )

    def members(self, indices: Ints) -> Self:
        """Those of the batch, in that order."""
        return replace(self, probability=self.probability[indices], stderr=self.stderr[indices])


Backend: TypeAlias = Callable[[FactorGraph, Request], Estimate]
"""Meets the tolerance or raises a `PLNError`. The result depends on the arguments alone."""
