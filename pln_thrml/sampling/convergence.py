"""Running Markov chains until they agree, and refusing when they do not."""

from typing import NamedTuple, Protocol

import numpy as np

from pln_thrml.arrays import Floats, Ints
from pln_thrml.errors import ConvergenceError
from pln_thrml.graph import FactorGraph
from pln_thrml.progress import progress
from pln_thrml.sampling.interface import UNSEEN_ERROR, Estimate, Request
from pln_thrml.sampling.kernels import MOST_TALLIED

_FIRST_SWEEPS = 32
_CALLS_A_BUDGET = 256  # so that Ctrl-C is heard
# Shares of an outcome's variance that lie between chains. At the first, each chain is worth 20
# independent samples of every outcome, which is R̂ ≤ 1.026. At the second it is worth two.
_MIXED = 0.05
_FROZEN = 0.5


class Chains(Protocol):
    """Independent Markov chains on one graph."""

    def advance(self, sweeps: int) -> Ints:
        """Sweep, and count each of `outcomes_of(graph.values)` in each chain."""

    def states(self) -> Ints:
        """The current `(size, chains)` states."""


class Budget(NamedTuple):
    sweeps: int
    patience: int
    """Chains that stay frozen apart for this many sweeps are given up early."""


def outcomes_of(values: Ints) -> Ints:
    """Rows of a node and a value, for every value above 0."""
    nodes, levels = np.nonzero(np.arange(1, values.max(initial=2)) < values[:, None])
    return np.stack([nodes, levels + 1], axis=1)


def requested(frequencies: Floats, values: Ints, request: Request) -> Floats:
    """From a row for each of `outcomes_of(values)`, a row for each outcome of the request."""
    nodes, wanted = request.outcomes()
    firsts = np.cumsum(values - 1) - (values - 1)
    found: Floats = frequencies[firsts[nodes] + np.maximum(wanted - 1, 0)].astype(float)
    if (is_zero := wanted == 0).any():
        others = np.add.reduceat(frequencies, firsts)[nodes[is_zero]]
        found[is_zero] = np.maximum(1 - others, 0)
    return found


def run_to_tolerance(
    chains: Chains, graph: FactorGraph, request: Request, budget: Budget, method: str
) -> Estimate:
    """Burn in until the chains agree on every node, then sample to the tolerance.

    Raises:
        ConvergenceError: The budget does not suffice.
    """
    run = _Run(chains, graph, request.tolerance, budget)
    run.advance(_FIRST_SWEEPS // 2)
    sweeps = _FIRST_SWEEPS
    counts = run.advance(sweeps)
    while (disagreement := run.disagreement(counts / sweeps)) > _MIXED:
        if disagreement > _FROZEN and sweeps >= budget.patience:
            raise run.failure()
        sweeps *= 2
        counts = run.advance(sweeps)

    burn_in = run.spent - sweeps
    while True:
        means = requested(counts / sweeps, graph.values, request)
        samples = sweeps * means.shape[1]
        between = means.std(axis=1, ddof=1) / np.sqrt(means.shape[1])
        stderr = np.maximum(between, UNSEEN_ERROR / samples)
        shortfall = (stderr.max(initial=0.0) / request.tolerance) ** 2
        if shortfall <= 1 and run.disagreement(counts / sweeps) <= _MIXED:
            return Estimate(means.mean(axis=1)[None], stderr[None], samples, burn_in, method=method)
        more = int(sweeps * max(1.05 * shortfall - 1, 0.125))
        counts += run.advance(more, is_mixed=shortfall > 1)
        sweeps += more


class _Run:
    """Chains, and how much of their budget they have spent."""

    def __init__(self, chains: Chains, graph: FactorGraph, tolerance: float, budget: Budget):
        self._chains, self._graph, self._tolerance, self._budget = chains, graph, tolerance, budget
        self.spent = 0

    def advance(self, sweeps: int, is_mixed: bool = False) -> Floats:
        self.spent += sweeps
        if self.spent > self._budget.sweeps:
            raise self.failure(is_mixed)
        stride = min(max(self._budget.sweeps // _CALLS_A_BUDGET, 1), MOST_TALLIED)
        first, *others = [min(stride, sweeps - done) for done in range(0, sweeps, stride)]
        counts = self._chains.advance(first).astype(np.float32)
        for stretch in progress(others):
            counts += self._chains.advance(stretch)
        return counts

    def disagreement(self, means: Floats) -> float:
        """The largest share of an outcome's variance that lies between chains."""
        if not self._graph.allows(self._chains.states()).all():
            return 1.0
        p = means.mean(axis=1)
        return float((means.var(axis=1) / (p * (1 - p) + self._tolerance)).max(initial=0))

    def failure(self, is_mixed: bool = False) -> ConvergenceError:
        cause = "the chains did not converge, as the graph is too stiff or its clamps impossible,"
        if is_mixed:
            cause = f"raise the tolerance: the standard error did not reach {self._tolerance:g}"
        return ConvergenceError(f"{cause} within the budget of {self._budget.sweeps:,} sweeps")
