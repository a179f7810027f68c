"""A directed network on the device. The steps are data, so a new shape compiles nothing."""

import math
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import lax
from numpy.typing import NDArray

from pln_thrml.arrays import Floats
from pln_thrml.graph.factor_graph import strides
from pln_thrml.graph.network import Plan
from pln_thrml.sampling.interface import NARROW
from pln_thrml.sampling.kernels import look_up, size_class, with_row
from pln_thrml.sampling.program import ChainConditional
from pln_thrml.sampling.random_bits import Key, fold_in

Words = NDArray[np.uint32]

_BLENDED = (1, 3)
_GATHERED = (8, NARROW.neighbours)


class BlendedConditional(ChainConditional):
    """A spin with a few spins for parents: true where a uniform is below their row's threshold."""

    def draw(self, words: jax.Array, parameters: Any, neighbours: list[jax.Array]) -> jax.Array:
        thresholds, offset, *_ = parameters
        rows = [look_up(thresholds, offset + row) for row in range(1 << len(neighbours))]
        for neighbour in neighbours:  # this arithmetic vectorises far better than a gather
            parent = neighbour.astype(np.uint32)
            rows = [a + parent * (b - a) for a, b in zip(rows[::2], rows[1::2], strict=True)]
        return words >> 1 < rows[0]


class GatheredConditional(ChainConditional):
    """Any node: its value is the number of its row's thresholds that exceed a uniform."""

    def draw(self, words: jax.Array, parameters: Any, neighbours: list[jax.Array]) -> Any:
        thresholds, offset, levels, rows, weights = parameters
        row = offset + sum(weights[slot] * parent for slot, parent in enumerate(neighbours))

        def below(level: jax.typing.ArrayLike) -> jax.Array:
            return (words >> 1 < look_up(thresholds, row + level * rows)).astype(np.uint8)

        return lax.fori_loop(1, levels, lambda level, value: value + below(level), below(0))


class Steps(NamedTuple):
    """A plan's steps, padded to a size class. The state's last row is always 0."""

    length: jax.Array
    headers: jax.Array
    """The node, its kind of conditional, and its table's offset, levels and rows."""
    parents: jax.Array
    """The one that changes fastest first, padded with the zero row."""
    strides: jax.Array

    def draw(self, key: Key, state: jax.Array, thresholds: jax.Array) -> Any:
        """The state with every step drawn anew, in order."""

        def draw_step(index: jax.Array, state: jax.Array) -> jax.Array:
            spin, kind, *table = look_up(self.headers, index)

            def with_parents(width: int) -> jax.Array:
                conditional = BlendedConditional() if width in _BLENDED else GatheredConditional()
                parents = [look_up(self.parents, index)[slot] for slot in range(width)]
                parameters = thresholds, *table, look_up(self.strides, index)
                return conditional.update(fold_in(key, index), state, parameters, parents)

            widths = [width for width in _BLENDED + _GATHERED if width <= self.parents.shape[1]]
            drawn = lax.switch(kind, [partial(with_parents, width) for width in widths])
            return with_row(state, spin, drawn)

        return lax.fori_loop(0, self.length, draw_step, state)

    def thresholds(self, exceeds: Floats) -> Words:
        """Probabilities as multiples of 2**−31, padded to a size class."""
        rows, width = self.parents.shape
        columns = size_class(exceeds.shape[1] + 8, rows * (4 if width == 1 else 64))
        thresholds = np.zeros((len(exceeds), columns), np.uint32)
        thresholds[:, : exceeds.shape[1]] = exceeds * 2.0**31 + 0.5
        return thresholds


@lru_cache(maxsize=64)
def lay_out(plan: Plan, least_rows: int = 0, general: bool = False) -> Steps:
    """Put a plan's steps on the device. A tree of spins gets a kernel that compiles sooner."""
    values = plan.values
    all_spins = max(values, default=2) == 2
    is_tree = not general and all_spins and all(len(step.parents) <= 1 for step in plan.steps)
    needed = max(len(values) + 1, least_rows)
    rows = size_class(needed, 4 if is_tree and needed <= 4 else 256)
    headers = np.zeros((rows, 5), np.int32)
    parents = np.full((rows, 1 if is_tree else _GATHERED[-1]), rows - 1, np.int32)
    weights = np.zeros_like(parents)
    if is_tree and plan.steps:
        headers[: len(plan.steps), [0, 2]] = [(step.node, step.offset) for step in plan.steps]
        parents[: len(plan.steps), 0] = [(*step.parents, rows - 1)[0] for step in plan.steps]
    for index, (spin, before, offset) in enumerate([] if is_tree else plan.steps):
        shape = [values[parent] for parent in before]
        kind = sum([len(before) > width for width in _BLENDED + _GATHERED])
        if max([values[spin], *shape]) > 2:
            kind = max(kind, len(_BLENDED))
        headers[index] = spin, kind, offset, values[spin] - 1, math.prod(shape)
        parents[index, : len(before)] = before[::-1]
        weights[index, : len(before)] = strides(shape)[::-1]
    return Steps(*jax.device_put([np.int32(len(plan.steps)), headers, parents, weights]))
