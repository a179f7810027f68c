"""Markov chains split into shards, each of which stays on its device."""

from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import numpy as np

from pln_thrml.arrays import Ints
from pln_thrml.sampling.devices import spread
from pln_thrml.sampling.random_bits import new_keys

SHARD = 128

Kernel: TypeAlias = Callable[..., tuple[jax.Array, jax.Array]]
"""`kernel(layout, state, key, sweeps)` gives the new state and a tally, with a column a chain."""


def chain_count() -> int:
    """A shard for each device, and two at least."""
    return SHARD * max(jax.device_count(), 2)


class ShardedChains:
    """The nodes are the first `size` rows of the state, and a tally has `tallied` rows in use."""

    def __init__(
        self,
        kernel: Kernel,
        layout: Any,
        state: Ints,
        size: int,
        tallied: int,
        rng: np.random.Generator,
    ) -> None:
        self.layout = layout
        self._kernel, self._size, self._tallied, self._rng = kernel, size, tallied, rng
        self._shards: list[Any] = np.split(state, state.shape[1] // SHARD, axis=1)

    def advance(self, sweeps: int, layout: Any = None) -> Ints:
        """Another `layout` holds for these sweeps alone."""
        layout = self.layout if layout is None else layout
        keys = new_keys(self._rng, len(self._shards))

        def run(shard: int) -> Ints:
            state = jax.device_put(self._shards[shard])
            self._shards[shard], tally = self._kernel(layout, state, keys[shard], sweeps)
            return np.asarray(tally)[: self._tallied]

        return np.hstack(list(spread(run, range(len(self._shards)), (layout, keys, sweeps))))

    def states(self) -> Ints:
        def read(shard: int) -> Ints:
            return np.asarray(self._shards[shard])[: self._size]

        return np.hstack(list(spread(read, range(len(self._shards)), ())))
