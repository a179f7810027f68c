"""Running Markov chains until they agree, and refusing when they do not."""

from typing import Protocol

import numpy as np

from pln_thrml.arrays import Bools, Floats, Ints
from pln_thrml.errors import ConvergenceError
from pln_thrml.graph import FactorGraph
from pln_thrml.sampling.interface import Estimate, Request

CHAINS = 256
_FIRST_SWEEPS = 32
_MOST_SWEEPS = 2**15
_UPDATES_A_CALL = 2**28  # so that Ctrl-C is heard
# The share of a spin's variance that may lie between chains: each chain must be worth 20
# independent samples of every spin. This is R̂ ≤ 1.026.
_MOST_BETWEEN = 0.05


class Chains(Protocol):
    """`CHAINS` independent Markov chains on one graph."""

    def advance(self, sweeps: int) -> Ints:
        """Sweep, and count how often each spin was true in each chain: `(size, CHAINS)`."""

    def states(self) -> Bools:
        """The current `(size, CHAINS)` states."""


def dispersed_starts(graph: FactorGraph, rng: np.random.Generator, chains: int = CHAINS) -> Bools:
    """Random states that range from all false to all true, with the clamped spins in place."""
    states = rng.random((graph.size, chains), np.float32) < np.linspace(0, 1, chains)
    for spin, value in graph.clamped.items():
        states[spin] = value
    return states


def run_to_tolerance(chains: Chains, graph: FactorGraph, request: Request, budget: int) -> Estimate:
    """Burn in until the chains agree on every spin, then sample to the tolerance.

    Raises:
        ConvergenceError: That takes more than `budget` updates.
    """
    updates_a_sweep = graph.size * CHAINS
    allowed = left = min(budget // updates_a_sweep, _MOST_SWEEPS)

    def advance(sweeps: int, failure: str) -> Floats:
        nonlocal left
        if sweeps > left:
            raise ConvergenceError(f"{failure} within the budget of {allowed:,} sweeps")
        left -= sweeps
        stride = max(_UPDATES_A_CALL // updates_a_sweep, 1)
        counts = np.zeros((graph.size, CHAINS), np.float32)
        for done in range(0, sweeps, stride):
            counts += chains.advance(min(stride, sweeps - done))
        return counts

    def mixed(means: Floats) -> bool:
        p = means.mean(axis=1)
        agree = means.var(axis=1) <= _MOST_BETWEEN * (p * (1 - p) + request.tolerance)
        return bool(agree.all() and graph.allows(chains.states()).all())

    stuck = "the chains did not converge, as the graph is too stiff or its clamps are impossible,"
    slow = f"raise the tolerance: the standard error did not reach {request.tolerance:g}"
    sweeps = _FIRST_SWEEPS
    while not mixed(advance(sweeps, stuck) / sweeps):
        sweeps *= 2
    counts = advance(sweeps, stuck)
    while True:
        means = counts[request.spins].astype(float) / sweeps
        stderr = means.std(axis=1, ddof=1) / np.sqrt(CHAINS)
        shortfall = (stderr.max(initial=0.0) / request.tolerance) ** 2
        if shortfall <= 1 and mixed(counts / sweeps):
            return Estimate(means.mean(axis=1)[None], stderr[None], sweeps * CHAINS)
        more = int(sweeps * max(1.1 * shortfall - 1, 0.25))
        counts += advance(more, slow if shortfall > 1 else stuck)
        sweeps += more
