"""Independent draws along a directed network: all spins in one joint update.

The steps are data, so the kernel is compiled once for each size class and never for a new
shape. Certain links and rare conditions cost nothing extra, as no chain has to mix.
"""

from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.typing import NDArray

from pln_thrml.arrays import Floats, Ints
from pln_thrml.graph.network import Network, Plan
from pln_thrml.sampling.interface import BUDGET, NARROW, Estimate, Request
from pln_thrml.sampling.kernels import MOST_TALLIED, look_up, one_kernel, size_class, with_row
from pln_thrml.sampling.program import ChainConditional
from pln_thrml.sampling.random_bits import Key, fold_in
from pln_thrml.sampling.threads import in_threads

_WIDTHS = (1, 3, 8, NARROW.neighbours)
_MOST_BLENDED = 3
_MEMBERS_A_CALL = 64
_UPDATES_A_CALL = 2**25  # a few milliseconds, so that threads share the work and Ctrl-C is heard

Words = NDArray[np.uint32]


class TableConditional(ChainConditional):
    """A spin is true where a 31-bit uniform is below the threshold that its parents select."""

    def draw(self, words: jax.Array, parameters: Any, neighbours: list[jax.Array]) -> jax.Array:
        thresholds, offset = parameters
        parents = [parent.astype(np.uint32) for parent in neighbours]
        if len(parents) > _MOST_BLENDED:
            row = sum(parent << bit for bit, parent in enumerate(parents))
            return words >> 1 < look_up(thresholds, offset.astype(np.uint32) + row)
        rows = [look_up(thresholds, offset + row) for row in range(1 << len(parents))]
        for parent in parents:  # this arithmetic vectorises far better than a gather
            rows = [a + parent * (b - a) for a, b in zip(rows[::2], rows[1::2], strict=True)]
        return words >> 1 < rows[0]


class Steps(NamedTuple):
    """A plan's steps, padded to a size class. The state's last row is always 0."""

    length: jax.Array
    spins: jax.Array
    offsets: jax.Array
    kinds: jax.Array
    parents: jax.Array
    """Lowest bit first, padded with the zero row."""

    def draw(self, key: Key, index: jax.Array, state: jax.Array, thresholds: jax.Array) -> Any:
        """The new values of the spin at step `index`."""

        def with_parents(width: int) -> jax.Array:
            parents = [look_up(self.parents, index)[slot] for slot in range(width)]
            table = thresholds, look_up(self.offsets, index)
            return TableConditional().update(key, state, table, parents)

        widths = [width for width in _WIDTHS if width <= self.parents.shape[1]]
        return lax.switch(self.kinds[index], [partial(with_parents, width) for width in widths])


@lru_cache(maxsize=64)
def lay_out(plan: Plan) -> Steps:
    """Put a plan's steps on the device."""
    is_tree = all(len(step.parents) <= 1 for step in plan.steps)
    rows = size_class(plan.size + 1, 4 if is_tree and plan.size < 4 else 256)
    spins, offsets, counts = np.zeros((3, rows), np.int32)
    parents = np.full((rows, 1 if is_tree else _WIDTHS[-1]), rows - 1, np.int32)
    for index, step in enumerate(plan.steps):
        spins[index], offsets[index], counts[index] = step.spin, step.offset, len(step.parents)
        parents[index, : len(step.parents)] = step.parents[::-1]
    kinds = np.searchsorted(_WIDTHS, counts).astype(np.int32)
    return Steps(*jax.device_put([np.int32(len(plan.steps)), spins, offsets, kinds, parents]))


def to_thresholds(p_true: Floats, steps: Steps) -> Words:
    """Probabilities as multiples of 2**−31, padded to a size class."""
    rows, width = steps.parents.shape
    columns = size_class(p_true.shape[1] + 8, rows * (4 if width == 1 else 64))
    thresholds = np.zeros((len(p_true), columns), np.uint32)
    thresholds[:, : p_true.shape[1]] = p_true * 2.0**31 + 0.5
    return thresholds


def _chains(steps: Steps) -> int:
    """As many chains as keep the state in the cache, and give estimates short decimals."""
    return 2000 if len(steps.spins) == 4 else 400


@one_kernel
def _count(steps: Steps, thresholds: jax.Array, control: jax.Array) -> Any:
    """How often each spin is true in each member.

    `control` packs the numbers of members and rounds, each spin's first value and each member's
    key, because one transfer to the device is cheaper than four.
    """
    members, rounds = control[:2].astype(np.int32)
    capacity = len(steps.spins)
    start = control[2 : 2 + capacity].astype(np.uint8)
    keys = control[2 + capacity :].reshape(-1, 2)
    shape = (capacity, _chains(steps))

    def count_member(member: jax.Array, counts: jax.Array) -> jax.Array:
        key, table = (keys[member, 0], keys[member, 1]), thresholds[member]

        def draw_round(round_: jax.Array, carry: Any) -> Any:
            def draw_step(index: jax.Array, carry: Any) -> Any:
                state, tally = carry
                spin = look_up(steps.spins, index)
                drawn = steps.draw(fold_in(key, round_ * capacity + index), index, state, table)
                state = with_row(state, spin, drawn)
                return state, with_row(tally, spin, look_up(tally, spin) + look_up(state, spin))

            return lax.fori_loop(0, steps.length, draw_step, carry)

        carry = jnp.broadcast_to(start[:, None], shape), jnp.zeros(shape, np.uint8)
        _, tally = lax.fori_loop(0, rounds, draw_round, carry)
        return counts.at[member].set(tally.sum(axis=1, dtype=np.int32))

    counts = jnp.zeros((len(thresholds), capacity), np.int32)
    return lax.fori_loop(0, members, count_member, counts)


def estimate(network: Network, request: Request) -> Estimate:
    """Count the requested spins over enough independent draws for the tolerance."""
    steps = lay_out(network.plan)
    length, chains, batch = max(len(network.plan.steps), 1), _chains(steps), len(network.p_true)
    rounds = -(-request.independent_samples(length, BUDGET) // chains)
    rounds_a_call = min(rounds, MOST_TALLIED, max(_UPDATES_A_CALL // (length * chains), 8))
    members_a_call = _MEMBERS_A_CALL if batch > 1 and len(steps.spins) <= 256 else 1
    start = np.zeros(len(steps.spins), np.uint32)
    for spin, value in network.clamped.items():
        start[spin] = value

    def count(share: tuple[int, int]) -> Ints:
        first, first_round = share
        thresholds = to_thresholds(network.p_true[first : first + members_a_call], steps)
        members = len(thresholds)
        if members < members_a_call:
            thresholds = np.resize(thresholds, (members_a_call, thresholds.shape[1]))
        keys = _keys(thresholds[:, : network.p_true.shape[1]], request.seed, first_round)
        sizes = np.array([members, min(rounds_a_call, rounds - first_round)], np.uint32)
        counts = _count(steps, thresholds, np.concatenate([sizes, start, keys]))
        return np.asarray(counts)[:members, request.spins]

    shares = [
        (first, first_round)
        for first in range(0, batch, members_a_call)
        for first_round in range(0, rounds, rounds_a_call)
    ]
    samples = rounds * chains
    counts = np.zeros((batch, len(request.spins)), np.int64)
    counts += start[request.spins] * np.int64(samples)
    for (first, _), part in zip(shares, in_threads(count, shares), strict=True):
        counts[first : first + members_a_call] += part
    return Estimate.from_counts(counts, samples)


def _keys(thresholds: Words, seed: int, first_round: int) -> Words:
    """Two words for each member, from the seed and its own tables.

    With the seed alone, all calls would share their random numbers, and so their errors.
    """
    weights = _hash_weights(seed, thresholds.shape[1] + 2)
    keys: NDArray[np.uint64] = thresholds @ weights[2:] + (weights[:1] * first_round + weights[1:2])
    return keys.view(np.uint32)


@lru_cache(maxsize=16)
def _hash_weights(seed: int, count: int) -> NDArray[np.uint64]:
    return np.random.default_rng(seed).integers(2**64, size=count, dtype=np.uint64)
