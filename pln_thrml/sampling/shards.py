"""Markov chains split into shards, each swept by a kernel on its own thread."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np

from pln_thrml.arrays import Bools, Ints
from pln_thrml.sampling.kernels import MOST_TALLIED, padded
from pln_thrml.sampling.threads import in_threads

SHARD = 128


class ShardedChains:
    """Drives `kernel(layout, state, key, sweeps) -> (state, tally)`.

    A state has `rows` rows: the spins, then one that is always true, then zeros.
    """

    def __init__(
        self,
        kernel: Callable[..., tuple[jax.Array, jax.Array]],
        layout: Any,
        rows: int,
        starts: Bools,
        clamped: Mapping[int, bool],
        rng: np.random.Generator,
    ) -> None:
        self._kernel, self._layout, self._rng = kernel, layout, rng
        self._size = len(starts)
        self._held = [spin for spin, value in clamped.items() if value]
        state = padded(starts, rows, np.uint8)
        state[self._size] = 1
        self._shards = jax.device_put(np.split(state, starts.shape[1] // SHARD, axis=1))

    def advance(self, sweeps: int) -> Ints:
        stretches = [min(MOST_TALLIED, sweeps - done) for done in range(0, sweeps, MOST_TALLIED)]
        keys = self._rng.integers(2**32, size=(len(self._shards), len(stretches), 2), dtype="u4")
        counts = np.zeros((self._size, len(self._shards), SHARD), np.int32)

        def run(shard: int) -> jax.Array:
            state: jax.Array = self._shards[shard]
            for key, stretch in zip(keys[shard], stretches, strict=True):
                state, tally = self._kernel(self._layout, state, key, stretch)
                counts[:, shard] += np.asarray(tally)[: self._size]
            return state

        self._shards = list(in_threads(run, range(len(self._shards))))
        counts[self._held] = sweeps
        return counts.reshape(self._size, -1)

    def states(self) -> Bools:
        return np.hstack([np.asarray(shard)[: self._size] for shard in self._shards]).view(bool)
