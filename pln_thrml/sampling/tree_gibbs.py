"""Block Gibbs sampling on tables: whole trees of spins at once, by dynamic programming.

Given all other nodes, a forest is a tree model. Going up, spin v with parent p has the log-odds
A_j = field_v + φ(1, j) − φ(0, j) for p = j, and adds to p's field the message

    φ(0, 1) − φ(0, 0) + log(1 + exp A_1) − log(1 + exp A_0).

Going down, each spin is drawn given its parent. A many-valued node is a block of its own. Only the
core of the network runs so; after each sweep the other nodes are drawn from it directly.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from pln_thrml.arrays import Floats, Ints
from pln_thrml.graph import Table
from pln_thrml.graph.elimination import merge
from pln_thrml.graph.factor_graph import strides
from pln_thrml.graph.forests import Forests
from pln_thrml.graph.ising import softened
from pln_thrml.graph.network import Network
from pln_thrml.sampling.kernels import (
    look_up,
    one_kernel,
    padded,
    size_class,
    with_row,
)
from pln_thrml.sampling.program import ChainConditional
from pln_thrml.sampling.random_bits import Key, fold_in, is_true, random_words, uniform
from pln_thrml.sampling.readout import Readout
from pln_thrml.sampling.shards import ShardedChains

_PARTITIONS = 4  # sweeps take turns among them, so that most couplings lie in some tree
_BUNDLE = 4  # neighbours that are read in one pass over the chains


class ChildConditional(ChainConditional):
    """A spin of a tree given its parent, from its log-odds for each of the parent's values."""

    def draw(self, words: jax.Array, parameters: Any, neighbours: list[jax.Array]) -> jax.Array:
        log_odds = jnp.where(neighbours[0] == 1, parameters[1], parameters[0])
        return is_true(words, log_odds)


class CategoryConditional(ChainConditional):
    """thrml's `CategoricalGibbsConditional`, for many chains and a traced count of values."""

    def draw(self, words: jax.Array, parameters: Any, neighbours: list[jax.Array]) -> Any:
        logits, count = parameters

        def over_values(step: Any, start: Any) -> Any:
            return lax.fori_loop(1, count, lambda k, carry: step(carry, look_up(logits, k)), start)

        peak = over_values(jnp.maximum, logits[0])
        first = jnp.exp(logits[0] - peak)
        target = uniform(words) * over_values(lambda sum_, x: sum_ + jnp.exp(x - peak), first)

        def climb(carry: Any, logit: jax.Array) -> Any:
            below, value = carry
            return below + jnp.exp(logit - peak), value + (below < target)

        return over_values(climb, (first, jnp.zeros(words.shape, np.uint8)))[1]


class _Layout(NamedTuple):
    partitions: jax.Array
    """The range of blocks in each."""
    blocks: jax.Array
    """The range of visits in each."""
    visits: jax.Array
    """The node, its number of values, its parent, and its ranges of reads alone and with it."""
    reads: jax.Array
    """An offset into `tables`, a plane's size, and a range of bundles."""
    bundles: jax.Array
    """Neighbours, and their strides."""
    tables: jax.Array
    readout: Readout


def tree_chains(
    network: Network, starts: Ints, rng: np.random.Generator
) -> tuple[ShardedChains, int]:
    """Markov chains from the `(size, chains)` states `starts`, and the table reads in a sweep."""
    readout = Readout.of(network)
    rows = readout.rows
    builder = _Builder(merge(network.core_tables), network.plan.values, rows - 1, rng)
    arrays = [
        np.array(builder.partitions, np.int32),
        *[padded(part, size_class(len(part), least * rows)) for part, least in builder.parts()],
        padded(tables := np.concatenate(builder.tables), size_class(len(tables), 256 * rows), "f4"),
    ]
    layout = _Layout(*jax.device_put([*arrays, readout]))
    chains = ShardedChains(_sweep, layout, rows, int(readout.tallied), starts, rng)
    return chains, len(builder.reads) // _PARTITIONS


class _Builder:
    """Flattens random forests into the rows of a `_Layout`."""

    def __init__(
        self, tables: list[Table], values: list[int], zero_row: int, rng: np.random.Generator
    ) -> None:
        self._factors, self._zero_row, self._size = tables, zero_row, 0
        self._known: dict[tuple[int, int, int | None], tuple[int, ...]] = {}
        self.tables: list[Floats] = []
        self.bundles: list[list[int]] = []
        self.reads: list[tuple[int, ...]] = []
        self.visits: list[tuple[int, ...]] = []
        self.blocks: list[tuple[int, int]] = []
        self.partitions: list[tuple[int, int]] = []
        forests = Forests(tables, values)
        for _ in range(_PARTITIONS):
            partition = forests.partition(rng)
            self.partitions.append((len(self.blocks), len(self.blocks) + len(partition)))
            for forest in partition:
                self.blocks.append((len(self.visits), len(self.visits) + len(forest)))
                for spin, parent in forest.items():
                    alone, shared = [], []
                    for index in forests.factors_of[spin]:
                        inside = [other for other in tables[index].nodes if other in forest]
                        if len(inside) == 1:
                            alone.append(self._read(index, spin, None))
                        elif parent in inside:
                            shared.append(self._read(index, spin, parent))
                    ends = np.cumsum([len(self.reads), len(alone), len(shared)]).tolist()
                    above = zero_row if parent is None else parent
                    self.visits.append((spin, values[spin], above, *ends))
                    self.reads += alone + shared

    def parts(self) -> Iterator[tuple[Any, int]]:
        """Each list of rows, and how many to reserve for a node so that sizes seldom differ."""
        yield from [(self.blocks, 4), (self.visits, 4), (self.reads, 16), (self.bundles, 16)]

    def _read(self, index: int, spin: int, parent: int | None) -> tuple[int, ...]:
        """A factor's planes of differences, each a table over the neighbours outside the block."""
        if (key := (index, spin, parent)) not in self._known:
            table = self._factors[index]
            others = [other for other in table.nodes if other not in (spin, parent)]
            logs = table.spread_over([spin, *([] if parent is None else [parent]), *others])[0]
            logs = softened(logs.ravel()).reshape(logs.shape)
            planes = logs[1:] - logs[0]
            if parent is not None:
                planes = np.stack([*planes[0], logs[0, 1] - logs[0, 0]])
            spare = -len(others) % _BUNDLE if others else _BUNDLE
            neighbours = np.reshape(others + [self._zero_row] * spare, (-1, _BUNDLE))
            weights = np.reshape(strides(planes.shape[1:]) + [0] * spare, (-1, _BUNDLE))
            first = len(self.bundles)
            self.bundles += np.hstack([neighbours, weights]).tolist()
            self._known[key] = self._size, planes[0].size, first, len(self.bundles)
            self.tables.append(planes.ravel())
            self._size += planes.size
        return self._known[key]


def _locate(layout: _Layout, state: jax.Array, read: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Each chain's entry in a read's first plane, and the distance to the next plane."""
    offset, plane, first, end = look_up(layout.reads, read)

    def add(bundle: jax.Array, rows: jax.Array) -> jax.Array:
        row = look_up(layout.bundles, bundle)
        return rows + sum(row[_BUNDLE + i] * look_up(state, row[i]) for i in range(_BUNDLE))

    return lax.fori_loop(first + 1, end, add, add(first, offset)), plane


class _Work(NamedTuple):
    """No loop updates an array from two of its own rows, or XLA would copy it whole each time."""

    state: jax.Array
    messages: jax.Array
    """The sum of those from each spin's children, and 0 between blocks."""
    odds: jax.Array
    """Each spin's log-odds for the two values of its parent."""
    logits: jax.Array


def _draw_forest(layout: _Layout, key: Key, first: jax.Array, end: jax.Array, work: _Work) -> _Work:
    def send_up(step: jax.Array, carry: Any) -> Any:
        messages, odds = carry
        spin, _, parent, start, middle, stop = look_up(layout.visits, first + end - 1 - step)

        def add_alone(read: jax.Array, field: jax.Array) -> jax.Array:
            return field + look_up(layout.tables, _locate(layout, work.state, read)[0])

        def add_shared(read: jax.Array, sums: Any) -> Any:
            rows, plane = _locate(layout, work.state, read)
            return [s + look_up(layout.tables, rows + k * plane) for k, s in enumerate(sums)]

        field = lax.fori_loop(start, middle, add_alone, look_up(messages, spin))
        low, high, base = lax.fori_loop(middle, stop, add_shared, [field, field, 0 * field])
        gathered = look_up(messages, parent) + base + _softplus_difference(high, low)
        return with_row(messages, parent, gathered), with_row(odds, spin, jnp.stack([low, high]))

    def draw_down(visit: jax.Array, carry: Any) -> Any:
        state, messages = carry
        spin, _, parent, *_ = look_up(layout.visits, visit)
        drawn = ChildConditional().update(fold_in(key, visit), state, look_up(odds, spin), [parent])
        return with_row(state, spin, drawn), with_row(messages, spin, jnp.zeros(drawn.shape))

    messages, odds = lax.fori_loop(first, end, send_up, (work.messages, work.odds))
    state, messages = lax.fori_loop(first, end, draw_down, (work.state, messages))
    return _Work(state, messages, odds, work.logits)


def _softplus_difference(a: jax.Array, b: jax.Array) -> jax.Array:
    rest = jnp.log((1 + jnp.exp(-abs(a))) / (1 + jnp.exp(-abs(b))))
    return jnp.maximum(a, 0) - jnp.maximum(b, 0) + rest


def _draw_category(layout: _Layout, key: Key, visit: jax.Array, work: _Work) -> _Work:
    state = work.state
    spin, count, _, start, stop, _ = look_up(layout.visits, visit)

    def add_read(read: jax.Array, logits: jax.Array) -> Any:
        rows, plane = _locate(layout, state, read)

        def add_value(k: jax.Array, logits: jax.Array) -> jax.Array:
            earlier = jnp.where(read == start, 0.0, look_up(logits, k))
            return with_row(logits, k, earlier + look_up(layout.tables, rows + (k - 1) * plane))

        return lax.fori_loop(1, count, add_value, logits)

    logits = lax.fori_loop(start, stop, add_read, work.logits)
    drawn = CategoryConditional().update(fold_in(key, visit), state, (logits, count), [])
    return work._replace(state=with_row(state, spin, drawn), logits=logits)


@one_kernel
def _sweep(layout: _Layout, state: jax.Array, key: jax.Array, sweeps: jax.Array) -> Any:
    def sweep(number: jax.Array, carry: Any) -> Any:
        sweep_key = fold_in((key[0], key[1]), number)

        def draw_block(block: jax.Array, work: _Work) -> _Work:
            # Loops that may run no times, because a conditional would copy the state.
            first, end = look_up(layout.blocks, block)
            middle = first + (look_up(layout.visits, first)[1] > 2)
            work = lax.fori_loop(first, middle, partial(_draw_category, layout, sweep_key), work)
            return _draw_forest(layout, sweep_key, middle, end, work)

        turn = random_words(sweep_key, 1)[0] >> 16
        first, end = look_up(layout.partitions, turn % _PARTITIONS)
        work = lax.fori_loop(first, end, draw_block, carry[0])
        state, tally = layout.readout.read(fold_in(sweep_key, jnp.int32(-1)), work.state, carry[1])
        return work._replace(state=state), tally

    rows, chains = state.shape
    work = _Work(state, *map(jnp.zeros, [(rows, chains), (rows, 2, chains), (256, chains)]))
    work, tally = lax.fori_loop(0, sweeps, sweep, (work, jnp.zeros(state.shape, np.uint16)))
    return work.state, tally
