"""Markov chains split into shards, each swept by a kernel on its own thread."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from pln_thrml.arrays import Ints
from pln_thrml.sampling.kernels import padded
from pln_thrml.sampling.threads import in_threads

SHARD = 128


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
        self._shards = jax.device_put(np.split(state, starts.shape[1] // SHARD, axis=1))

    def advance(self, sweeps: int) -> Ints:
        keys = self._rng.integers(2**32, size=(len(self._shards), 2), dtype=np.uint32)

        def run(shard: int) -> Ints:
            state = self._shards[shard]
            self._shards[shard], tally = self._kernel(self._layout, state, keys[shard], sweeps)
            return np.asarray(tally)[: self._tallied]

        return np.hstack(list(in_threads(run, range(len(self._shards)))))

    def states(self) -> Ints:
        return np.hstack([np.asarray(shard)[: self._size] for shard in self._shards])
