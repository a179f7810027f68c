"""Markov chains split into shards, each of which stays on its device."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from pln_thrml.arrays import Ints
from pln_thrml.sampling.devices import spread
from pln_thrml.sampling.kernels import padded

SHARD = 128


def chain_count() -> int:
    """A shard for each device, and two at least."""
    return SHARD * max(jax.device_count(), 2)


class ShardedChains:
    """Drives `kernel(layout, state, key, sweeps) -> (state, tally)`.

    A state has `rows` rows: the nodes, then one that is always true, then zeros. The first
    `tallied` rows of a tally count the graph's outcomes.
    """

    def __init__(
        self,
        kernel: Callable[..., tuple[jax.Array, jax.Array]],
        layout: Any,
        rows: int,
        tallied: int,
        starts: Ints,
        rng: np.random.Generator,
    ) -> None:
        self._kernel, self._layout, self._rng = kernel, layout, rng
        self._size, self._tallied = len(starts), tallied
        state = padded(starts, rows, np.uint8)
        state[self._size] = 1
        self._shards: list[Any] = np.split(state, starts.shape[1] // SHARD, axis=1)

    def advance(self, sweeps: int) -> Ints:
        keys = self._rng.integers(2**32, size=(len(self._shards), 2), dtype=np.uint32)

        def run(shard: int) -> Ints:
            state = jax.device_put(self._shards[shard])
            self._shards[shard], tally = self._kernel(self._layout, state, keys[shard], sweeps)
            return np.asarray(tally)[: self._tallied]

        return self._joined(run, (self._layout, keys, sweeps))

    def states(self) -> Ints:
        return self._joined(lambda shard: np.asarray(self._shards[shard])[: self._size], ())

    def _joined(self, work: Callable[[int], Ints], job: Any) -> Ints:
        return np.hstack(list(spread(work, range(len(self._shards)), job)))
