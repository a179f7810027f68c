"""Independent draws along a directed network: all nodes in one joint update.

Certain links and rare conditions cost nothing extra, as no chain has to mix.
"""

from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.typing import NDArray

from pln_thrml.arrays import Ints
from pln_thrml.graph.network import Network
from pln_thrml.sampling.devices import spread
from pln_thrml.sampling.interface import BUDGET, Estimate, Request
from pln_thrml.sampling.kernels import MOST_TALLIED, count_outcomes, one_kernel
from pln_thrml.sampling.random_bits import fold_in
from pln_thrml.sampling.steps import Steps, Words, lay_out

_MEMBERS_A_CALL = 64
_UPDATES_A_CALL = 2**24  # a few milliseconds, so that threads share the work and Ctrl-C is heard
_LEAST_ROUNDS = 16


def _chains(steps: Steps) -> int:
    """As many chains as keep the state in the cache, and give estimates short decimals."""
    rows = len(steps.headers)
    return 2000 if rows == 4 else 400 if rows <= 4096 else 128


@one_kernel
def _count(steps: Steps, thresholds: jax.Array, control: jax.Array) -> Any:
    """How often each outcome occurs in each member.

    `control` packs three sizes, each node's first value, the outcomes and each member's key,
    because one transfer to the device is cheaper than six.
    """
    capacity = len(steps.headers)
    sizes, start, wanted, keys = jnp.split(control, np.cumsum([3, capacity, 2 * capacity]))
    members, rounds, length = sizes.astype(np.int32)
    outcomes = wanted.astype(np.int32).reshape(-1, 2)
    shape = (capacity, _chains(steps))

    def count_member(member: jax.Array, counts: jax.Array) -> jax.Array:
        key, table = (keys[2 * member], keys[2 * member + 1]), thresholds[member]

        def draw_round(round_: jax.Array, carry: Any) -> Any:
            state = steps.draw(fold_in(key, round_), carry[0], table)
            return state, count_outcomes(carry[1], state, outcomes, length)

        state = jnp.broadcast_to(start.astype(np.uint8)[:, None], shape)
        _, tally = lax.fori_loop(0, rounds, draw_round, (state, jnp.zeros(shape, np.uint16)))
        return counts.at[member].set(tally.sum(axis=1, dtype=np.int32))

    counts = jnp.zeros((len(thresholds), capacity), np.int32)
    return lax.fori_loop(0, members, count_member, counts)


def estimate(network: Network, request: Request) -> Estimate:
    """Count the requested outcomes over enough independent draws for the tolerance."""
    wanted, batch = len(request.spins), len(network.tail_probabilities)
    steps = lay_out(network.plan, wanted if wanted > len(network.plan.values) else 0)
    length, chains, capacity = max(len(network.plan.steps), 1), _chains(steps), len(steps.headers)
    rounds = -(-request.independent_samples(length, BUDGET) // chains)
    affordable = max(_UPDATES_A_CALL // (length * chains), _LEAST_ROUNDS)
    rounds_a_call = min(rounds, MOST_TALLIED, affordable)
    members_a_call = _MEMBERS_A_CALL if batch > 1 and capacity <= 256 else 1
    fixed = np.zeros(3 * capacity, np.uint32)
    for spin, value in network.clamped.items():
        fixed[spin] = value
    fixed[capacity : capacity + 2 * wanted] = request.outcomes().T.ravel()

    def count(share: tuple[int, int]) -> Ints:
        first, first_round = share
        thresholds = steps.thresholds(network.tail_probabilities[first : first + members_a_call])
        members = len(thresholds)
        if members < members_a_call:
            thresholds = np.resize(thresholds, (members_a_call, thresholds.shape[1]))
        keys = _keys(
            thresholds[:, : network.tail_probabilities.shape[1]], request.seed, first_round
        )
        sizes = np.array([members, min(rounds_a_call, rounds - first_round), wanted], np.uint32)
        counts = _count(steps, thresholds, np.concatenate([sizes, fixed, keys]))
        return np.asarray(counts)[:, :wanted]

    shares = [
        (first, first_round)
        for first in range(0, batch, members_a_call)
        for first_round in range(0, rounds, rounds_a_call)
    ]
    counts = np.zeros((batch, wanted), np.int64)
    parts = spread(count, shares, (steps, network.tail_probabilities, fixed, request.seed, rounds))
    for (first, _), part in zip(shares, parts, strict=True):
        counts[first : first + members_a_call] += part[: batch - first]
    return Estimate.from_counts(counts, rounds * chains)


def _keys(thresholds: Words, seed: int, first_round: int) -> Words:
    """Two words for each member, from the seed and its own tables.

    With the seed alone, all calls would share their random numbers, and so their errors.
    """
    weights = _hash_weights(seed, thresholds.shape[1] + 2)
    keys: NDArray[np.uint64] = thresholds @ weights[2:] + (weights[:1] * first_round + weights[1:2])
    return keys.view(np.uint32)


@lru_cache(maxsize=4)
def _hash_weights(seed: int, count: int) -> NDArray[np.uint64]:
    return np.random.default_rng(seed).integers(2**64, size=count, dtype=np.uint64)
