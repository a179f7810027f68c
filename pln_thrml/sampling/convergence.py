"""Running Markov chains until they agree, and refusing when they do not."""

from functools import reduce
from typing import Protocol

import numpy as np

from pln_thrml.arrays import Floats, Ints
from pln_thrml.errors import ConvergenceError
from pln_thrml.graph import FactorGraph
from pln_thrml.progress import progress
from pln_thrml.sampling.interface import Estimate, Request
from pln_thrml.sampling.kernels import MOST_TALLIED
from pln_thrml.sampling.shards import chain_count

_FIRST_SWEEPS = 32
_MOST_SWEEPS = 2**15
_CALLS_A_BUDGET = 256  # so that Ctrl-C is heard
# The share of an outcome's variance that may lie between chains: each chain must be worth 20
# independent samples of every outcome. This is R̂ ≤ 1.026.
_MOST_BETWEEN = 0.05


class Chains(Protocol):
    """Independent Markov chains on one graph."""

    def advance(self, sweeps: int) -> Ints:
        """Sweep, and count each of `outcomes_of(graph.values)` in each chain."""

    def states(self) -> Ints:
        """The current `(size, chains)` states."""


def outcomes_of(values: Ints) -> Ints:
    """Rows of a node and a value, for every value above 0."""
    spins, levels = np.nonzero(np.arange(1, values.max(initial=2)) < values[:, None])
    return np.stack([spins, levels + 1], axis=1)


def dispersed_starts(graph: FactorGraph, rng: np.random.Generator, chains: int = 0) -> Ints:
    """Random states that range from all 0 to none 0, with the clamped nodes in place."""
    chains = chains or chain_count()
    raised = rng.random((graph.size, chains), np.float32) < np.linspace(0, 1, chains)
    states = raised.view(np.uint8)
    many = graph.values > 2
    states[many] *= rng.integers(1, graph.values[many, None], (many.sum(), chains), np.uint8)
    for spin, value in graph.clamped.items():
        states[spin] = value
    return states


def run_to_tolerance(
    chains: Chains, graph: FactorGraph, request: Request, budget: int, most: int = _MOST_SWEEPS
) -> Estimate:
    """Burn in until the chains agree on every node, then sample to the tolerance.

    Raises:
        ConvergenceError: That takes more than `budget` sweeps, or more than `most`.
    """
    allowed = left = min(budget, most)
    stride = min(max(budget // _CALLS_A_BUDGET, 1), MOST_TALLIED)

    def advance(sweeps: int, failure: str) -> Floats:
        nonlocal left
        if sweeps > left:
            raise ConvergenceError(f"{failure} within the budget of {allowed:,} sweeps")
        left -= sweeps
        stretches = progress([min(stride, sweeps - done) for done in range(0, sweeps, stride)])
        return reduce(np.add, (chains.advance(stretch).astype(np.float32) for stretch in stretches))

    def mixed(means: Floats) -> bool:
        p = means.mean(axis=1)
        agree = means.var(axis=1) <= _MOST_BETWEEN * (p * (1 - p) + request.tolerance)
        return bool(agree.all() and graph.allows(chains.states()).all())

    stuck = "the chains did not converge, as the graph is too stiff or its clamps are impossible,"
    slow = f"raise the tolerance: the standard error did not reach {request.tolerance:g}"
    sweeps = _FIRST_SWEEPS
    while not mixed(advance(sweeps, stuck) / sweeps):
        sweeps *= 2
    burn_in, counts = allowed - left, advance(sweeps, stuck)
    while True:
        means = _requested(counts / sweeps, graph, request)
        stderr = means.std(axis=1, ddof=1) / np.sqrt(width := means.shape[1])
        shortfall = (stderr.max(initial=0.0) / request.tolerance) ** 2
        if shortfall <= 1 and mixed(counts / sweeps):
            return Estimate(means.mean(axis=1)[None], stderr[None], sweeps * width, burn_in)
        more = int(sweeps * max(1.1 * shortfall - 1, 0.25))
        counts += advance(more, slow if shortfall > 1 else stuck)
        sweeps += more


def _requested(means: Floats, graph: FactorGraph, request: Request) -> Floats:
    spins, values = request.outcomes()
    firsts = np.cumsum(graph.values - 1) - (graph.values - 1)
    found: Floats = means[firsts[spins] + np.maximum(values - 1, 0)].astype(float)
    if (zero := values == 0).any():
        found[zero] = np.maximum(1 - np.add.reduceat(means, firsts)[spins[zero]], 0)
    return found
