"""Independent draws along a directed network, each node given its parents.

Certain links and rare conditions cost nothing extra, as no chain has to mix.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pln_thrml.arrays import Ints
from pln_thrml.graph.network import Network
from pln_thrml.sampling.convergence import outcomes_of, requested
from pln_thrml.sampling.devices import spread
from pln_thrml.sampling.interface import BUDGET, Estimate, Request
from pln_thrml.sampling.kernels import MOST_TALLIED, loop, one_kernel
from pln_thrml.sampling.random_bits import fold_in, new_keys
from pln_thrml.sampling.readout import Readout

_UPDATES_A_CALL = 2**24  # a few milliseconds, so that threads share the work and Ctrl-C is heard
_LEAST_ROUNDS = 16


def estimate(network: Network, request: Request, rng: np.random.Generator, method: str) -> Estimate:
    """Count the requested outcomes over enough draws of a network that has no core."""
    values, readout = np.array(network.plan.values), Readout.of(network)
    chains = _chains(readout)
    rounds = math.ceil(request.independent_samples(len(values), BUDGET) / chains)
    affordable = max(_UPDATES_A_CALL // (len(values) * chains), _LEAST_ROUNDS)
    stride = min(affordable, MOST_TALLIED)
    calls = [min(stride, rounds - done) for done in range(0, rounds, stride)]
    start = np.zeros(readout.steps.rows, np.uint8)
    start[list(network.clamped)] = list(network.clamped.values())
    keys = new_keys(rng, len(calls))

    def count(call: int) -> Ints:
        return np.asarray(_count(readout, start, keys[call], calls[call]))

    counts = np.zeros(readout.steps.rows, int)
    for part in spread(count, range(len(calls)), (readout, start, keys, calls)):
        counts += part
    samples = rounds * chains
    frequencies = counts[: len(outcomes_of(values))] / samples
    return Estimate.of_independent(requested(frequencies, values, request), samples, method)


def _chains(readout: Readout) -> int:
    """As many as keep the state in the cache."""
    return 400 if readout.steps.rows <= 4096 else 128


@one_kernel
def _count(readout: Readout, start: jax.Array, key: jax.Array, rounds: jax.Array) -> Any:
    def draw_round(number: jax.Array, carry: Any) -> Any:
        return readout.read(fold_in((key[0], key[1]), number), *carry)

    state = jnp.broadcast_to(start[:, None], (len(start), _chains(readout)))
    _, tally = loop(0, rounds, draw_round, (state, jnp.zeros(state.shape, np.uint16)))
    return tally.sum(axis=1, dtype=np.int32)
