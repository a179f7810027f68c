"""The `tsu` back end: the graph lowered to a chip, and sampled by two-colour Gibbs sweeps alone.

The answer comes from those sweeps. Another back end only measures what the lowering costs in
accuracy, to choose the gentlest weights that keep it, or to refuse.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.chip.binary import Binary, binary_form
from pln_thrml.chip.check import violations
from pln_thrml.chip.lowering import Lowered, cell_factors, lower, read_back, roundings
from pln_thrml.chip.specification import Chip
from pln_thrml.chip.sweeps import ChipChains
from pln_thrml.errors import ConvergenceError, ImpossibleError, LimitError
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.graph.ordering import Width
from pln_thrml.progress import progress
from pln_thrml.sampling import auto, exact
from pln_thrml.sampling.convergence import Budget, run_to_tolerance
from pln_thrml.sampling.interface import BUDGET, BUDGETED_CHAINS, ChipRun, Estimate, Request
from pln_thrml.sampling.kernels import outside_any_trace
from pln_thrml.sampling.reporting import as_reported
from pln_thrml.sampling.shards import chain_count

MAX_ERROR = 0.012
"""Of the lowering. With four standard errors, the answer to a query is then within 0.02."""
_FINER = 2 / 3  # than the tolerance, which leaves room for that error
_SMALL_ERROR = 0.004
_NEGLIGIBLE = 1e-7
MAX_SWEEPS = 2**23
_DEPTHS = 5, 6, 7, 8, 10, 13, 17, 24, 40
_BOND_STRENGTHS = 2, 2.5, 3, 3.5, 4, 5, 6, 8, 12, 30
_ROUNDINGS = 64
_CHEAP = Width(neighbours=16, entries=2**19)


def estimate(graph: FactorGraph, request: Request) -> Estimate:
    with outside_any_trace():
        members = [_estimate(graph.member(i), request) for i in progress(range(graph.batch))]
    return as_reported(Estimate.concatenate(members), graph, request)


def _estimate(graph: FactorGraph, request: Request) -> Estimate:
    gauge = _Gauge(graph, request)
    lowered = lower(_gentlest(_fewest_spins(graph, gauge), gauge), request.chip)
    weights, error = _fitted(lowered, gauge)
    layout, size = lowered.with_weights(weights), len(lowered.layout.cells)
    if broken := next(violations(layout), None):
        raise AssertionError(f"the lowering is faulty: {broken}")

    chains = ChipChains(layout, lowered.readouts, graph.values, np.random.default_rng(request.seed))
    sweeps = min(BUDGET // (chains.graph.size * BUDGETED_CHAINS), MAX_SWEEPS)
    finer = replace(request, tolerance=_FINER * request.tolerance)
    try:
        found = run_to_tolerance(chains, chains.graph, finer, Budget(sweeps, sweeps), "tsu")
    except ConvergenceError:
        raise ConvergenceError(
            f"this would not mix on a chip: {size:,} cells with weights up to"
            f" ±{np.abs(weights).max():.1f} need more than {sweeps:,} sweeps;"
            " weaken the strongest links, or raise the tolerance"
        ) from None
    if (missed := gauge.errors(found)[0]) > MAX_ERROR:
        raise LimitError(
            f"on a chip this is off by {missed:.3f}, as its {size:,} cells mix too slowly or lose"
            f" too much to rounding; it needs more than {request.chip.bits} bits, or weaker links"
        )
    energy = (found.burn_in * chain_count() + found.samples) * size * request.chip.update_energy
    return replace(found, chip_run=ChipRun(layout, found.burn_in, energy, max(error, missed)))


class _Gauge:
    """Measures how far other graphs move the answers."""

    def __init__(self, graph: FactorGraph, request: Request) -> None:
        self._values, self._request = graph.values, replace(request, tolerance=0.002)
        self._truth = auto.estimate(graph, self._request)
        self.size = graph.size

    def graph(self, factors: Sequence[Factors], readouts: list[Table], spins: int) -> FactorGraph:
        readout = read_back(readouts, self._values, spins)
        return replace(readout, factors=[*readout.factors, *factors])

    def measure(self, graph: FactorGraph) -> Floats:
        return self.errors(auto.estimate(graph, self._request))

    def keeps_answers(self, binary: Binary) -> bool:
        tables = [Table([self.size + s for s in spins], logs) for spins, logs in binary.tables]
        graph = self.graph(Factors.gather(tables), binary.readouts, len(binary.holders))
        return bool(self.measure(graph)[0] <= _SMALL_ERROR)

    def errors(self, found: Estimate) -> Floats:
        """For each member, the largest difference that noise does not explain."""
        noise = 4 * np.hypot(found.stderr, self._truth.stderr)
        differences = np.abs(found.probability - self._truth.probability)
        errors: Floats = (differences - noise).max(axis=1, initial=0.0)
        return errors


def _fewest_spins(graph: FactorGraph, gauge: _Gauge) -> Binary:
    """What is all but certain needs no cell, unless the evidence calls for the exception."""
    exactly, nearly = binary_form(graph), binary_form(graph, _NEGLIGIBLE)
    with suppress(ImpossibleError):
        if len(nearly.holders) < len(exactly.holders) and gauge.keeps_answers(nearly):
            return nearly
    return exactly


def _gentlest(binary: Binary, gauge: _Gauge) -> Binary:
    """Rare and forbidden states are made as common as the answers allow, so that chains mix."""
    deepest = max([-table.values.min() for table in binary.floored(np.inf).tables], default=0)
    for depth in _DEPTHS:
        floored = binary.floored(depth)
        if depth >= deepest:
            break
        if gauge.keeps_answers(floored):
            break
    return floored


def _fitted(lowered: Lowered, gauge: _Gauge) -> tuple[Floats, float]:
    """Weights that the chip can hold, and their error where that is cheap to know beforehand."""
    chip, edges, size = lowered.layout.chip, lowered.layout.edges, len(lowered.layout.cells)

    def graph(batch: Floats) -> FactorGraph:
        return gauge.graph(cell_factors(edges, batch, gauge.size), lowered.readouts, size)

    def rounded(chip: Chip) -> tuple[Floats, float]:
        batch = roundings(lowered.with_weights(ideal), means, chip, _ROUNDINGS if is_cheap else 1)
        errors = gauge.measure(graph(batch)) if is_cheap else np.zeros(1)
        best = np.maximum(errors, _SMALL_ERROR).argmin()
        return batch[best], float(errors[best])

    ideal, means = lowered.weights(min(chip.max_weight, 4)), np.zeros(size)
    structure = graph(ideal[None]).structure
    is_cheap = bool(exact.plan_elimination(structure, frozenset(range(gauge.size)), _CHEAP))
    if is_cheap and lowered.bonds:
        batch = np.array([lowered.weights(strength) for strength in _BOND_STRENGTHS])
        ideal = batch[np.maximum(gauge.measure(graph(batch)), 1.5 * _SMALL_ERROR).argmin()]
    if is_cheap:
        every_cell = Request(range(gauge.size, gauge.size + size))
        means = 2 * auto.estimate(graph(ideal[None]), every_cell).probability[0] - 1
    weights, error = rounded(chip)
    largest = np.abs(ideal).max(initial=0)
    if error <= MAX_ERROR and (is_cheap or largest <= chip.max_weight):
        return weights, error
    needed = max(float(np.ceil(largest)), chip.max_weight)
    finer = (replace(chip, max_weight=min(needed, 100), bits=bits) for bits in range(chip.bits, 25))
    enough = next((c for c in finer if rounded(c)[1] <= MAX_ERROR), None)
    raise LimitError(
        f"this does not keep its accuracy on a chip with weights of ±{chip.max_weight:g} at"
        f" {chip.bits} bits: it needs ±{needed:g} at {enough.bits if enough else 'over 24'} bits"
    )
