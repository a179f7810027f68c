"""A directed network on the device. The steps are data, so a new shape compiles nothing."""

from functools import lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import lax
from numpy.typing import NDArray

from pln_thrml.arrays import Floats, Ints
from pln_thrml.graph.network import Network, Plan
from pln_thrml.sampling.interface import NARROW
from pln_thrml.sampling.kernels import (
    look_up,
    loop,
    one_kernel,
    padded,
    size_class,
    with_row,
)
from pln_thrml.sampling.random_bits import Key, fold_in, new_keys, random_words

# A step reads one of these numbers of parents, and the spare ones are the row of zeros.
_BLENDED = (1, 3)
_GATHERED = (8, NARROW.neighbours)


class Steps(NamedTuple):
    """A plan's steps, padded to a size class. The state's last row is always 0."""

    length: jax.Array
    headers: jax.Array
    """The node, its kind of step, and its table's offset, levels and rows."""
    parents: jax.Array
    """The one that changes fastest first, padded with the zero row."""
    strides: jax.Array

    @property
    def rows(self) -> int:
        """Of the state."""
        return len(self.headers)

    def draw(self, key: Key, state: jax.Array, thresholds: jax.Array) -> Any:
        """The state with every step drawn anew, in order."""

        def draw_step(index: jax.Array, state: jax.Array) -> jax.Array:
            node, kind, offset, levels, rows = look_up(self.headers, index)

            def with_parents(width: int) -> Any:
                chances = random_words(fold_in(key, index), state.shape[1]) >> 1
                numbers = look_up(self.parents, index)
                parents = [look_up(state, numbers[slot]) for slot in range(width)]
                if width in _BLENDED:
                    return (chances < _blended(thresholds, offset, parents)).astype(np.uint8)
                strides = look_up(self.strides, index)
                row = offset + sum(strides[slot] * parent for slot, parent in enumerate(parents))
                return _gathered(chances, thresholds, row, levels, rows)

            drawn = lax.switch(kind, [partial(with_parents, n) for n in _BLENDED + _GATHERED])
            return with_row(state, node, drawn)

        return loop(0, self.length, draw_step, state)

    def thresholds(self, tail_probabilities: Floats) -> NDArray[np.uint32]:
        """One member's probabilities as multiples of 2**−31, padded to a size class."""
        length = size_class(len(tail_probabilities) + 2 ** _BLENDED[-1], 64 * self.rows)
        return padded(tail_probabilities * 2.0**31 + 0.5, length, np.uint32)


def _blended(thresholds: jax.Array, offset: jax.Array, parents: list[jax.Array]) -> jax.Array:
    """Each chain's threshold, for a spin with a few spins for parents."""
    rows = [look_up(thresholds, offset + row) for row in range(1 << len(parents))]
    for parent in parents:  # this arithmetic vectorises far better than a gather
        is_true = parent.astype(np.uint32)
        rows = [a + is_true * (b - a) for a, b in zip(rows[::2], rows[1::2], strict=True)]
    return rows[0]


def _gathered(
    chances: jax.Array, thresholds: jax.Array, row: jax.Array, levels: jax.Array, rows: jax.Array
) -> Any:
    """Any node: its value is the number of its row's thresholds that exceed the chance."""

    def below(level: jax.typing.ArrayLike) -> jax.Array:
        return (chances < look_up(thresholds, row + level * rows)).astype(np.uint8)

    return loop(1, levels, lambda level, value: value + below(level), below(0))


@lru_cache(maxsize=16)
def lay_out(plan: Plan, least_rows: int = 0) -> Steps:
    """Put a plan's steps on the device."""
    rows = size_class(max(len(plan.values) + 2, least_rows))
    values = np.ones(rows, np.int32)
    values[: len(plan.values)] = plan.values
    nodes = np.array([step.node for step in plan.steps], int)
    counts = np.array([len(step.parents) for step in plan.steps], int)
    parents = np.full((len(nodes), _GATHERED[-1]), rows - 1)
    is_used = np.arange(_GATHERED[-1]) < counts[:, None]
    parents[is_used] = list(chain.from_iterable(step.parents[::-1] for step in plan.steps))
    table_rows = values[parents].cumprod(axis=1)
    strides = table_rows // values[parents]

    kinds = np.searchsorted(_BLENDED + _GATHERED, counts)
    has_many_values = np.maximum(values[nodes], values[parents].max(axis=1)) > 2
    kinds[has_many_values] = np.maximum(kinds[has_many_values], len(_BLENDED))
    offsets = [step.offset for step in plan.steps]
    headers = np.stack([nodes, kinds, offsets, values[nodes] - 1, table_rows[:, -1]], axis=1)
    arrays = [padded(array, rows) for array in (headers, parents, strides)]
    return Steps(*jax.device_put([np.int32(len(nodes)), *arrays]))


def draw_states(network: Network, states: Ints, rng: np.random.Generator) -> Ints:
    """The `(size, chains)` states, with every node that has a step drawn given the others."""
    steps = lay_out(network.plan)
    thresholds = steps.thresholds(network.tail_probabilities[0])
    drawn = _draw(steps, thresholds, padded(states, steps.rows, np.uint8), new_keys(rng, 1)[0])
    return np.array(np.asarray(drawn)[: len(states)])


@one_kernel
def _draw(steps: Steps, thresholds: jax.Array, state: jax.Array, key: jax.Array) -> Any:
    return steps.draw((key[0], key[1]), state, thresholds)
