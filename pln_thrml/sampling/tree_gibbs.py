"""Our own kernel for block Gibbs sampling on tables: whole trees of spins at once.

Given all other nodes, a forest is a tree model. Going up, spin v with parent p has the log-odds
A_j = field_v + φ(1, j) − φ(0, j) for p = j, and adds to p's field the message

    φ(0, 1) − φ(0, 0) + log(1 + exp A_1) − log(1 + exp A_0).

Going down, each spin is drawn given its parent. A many-valued node is a block of its own. Only the
core of the network runs so; after each sweep the other nodes are drawn from it directly.
"""

from functools import partial
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from pln_thrml.arrays import MAX_VALUES, Floats, Ints
from pln_thrml.graph import Table
from pln_thrml.graph.elimination import merge
from pln_thrml.graph.ising import softened
from pln_thrml.graph.network import Network
from pln_thrml.sampling.kernels import (
    look_up,
    loop,
    one_kernel,
    padded,
    size_class,
    with_row,
)
from pln_thrml.sampling.random_bits import Key, fold_in, is_true, random_words, uniform
from pln_thrml.sampling.readout import Readout
from pln_thrml.sampling.shards import ShardedChains
from pln_thrml.sampling.starts import HOLDING_SWEEPS
from pln_thrml.sampling.tree_layout import PARTITIONS, TreeLayout, lay_out_trees

UPDATES_A_READ = 3
"""How many single-spin updates take as long as one read of a table."""
_HOLD = 1e5  # log-odds that outweigh all of a hub's factors


class Work(NamedTuple):
    """No loop updates an array from two of its own rows, or XLA would copy it whole each time."""

    state: jax.Array
    messages: jax.Array
    """The sum of those from each spin's children, and 0 between blocks."""
    odds: jax.Array
    """Each spin's log-odds for the two values of its parent."""
    logits: jax.Array

    @classmethod
    def of(cls, state: jax.Array) -> Self:
        rows, chains = state.shape
        shapes = (rows, chains), (rows, 2, chains), (MAX_VALUES, chains)
        return cls(state, *[jnp.zeros(shape, np.float32) for shape in shapes])


class Trees(NamedTuple):
    """A layout with its numbers."""

    layout: TreeLayout
    planes: jax.Array
    origin: jax.Array
    """Where in `planes` those of this distribution start."""
    is_held: jax.Array
    """For each node, whether it keeps its value."""

    @classmethod
    def of(cls, layout: TreeLayout, planes: Floats, rows: int) -> Self:
        flat = padded(planes.ravel(), size_class(planes.size, 1024 * rows), np.float32)
        return cls(layout, *jax.device_put([flat, np.int32(0), np.zeros(rows, bool)]))

    def sweep(self, key: Key, work: Work) -> Any:
        """Draw each forest of one partition, which the key picks."""

        def draw_block(block: jax.Array, work: Work) -> Work:
            # Loops that may run no times, because a conditional would copy the state.
            first, end = look_up(self.layout.blocks, block)
            middle = first + (look_up(self.layout.visits, first)[1] > 2)
            work = loop(first, middle, partial(_draw_category, self, key), work)
            return _draw_forest(self, key, middle, end, work)

        turn = random_words(key, 1)[0] >> 16
        first, end = look_up(self.layout.partitions, turn % PARTITIONS)
        return loop(first, end, draw_block, work)

    def add_reads(self, state: jax.Array, first: Any, end: jax.Array, total: jax.Array) -> Any:
        """Add to `total` each chain's entry in the first plane of some reads."""

        def add(read: jax.Array, total: jax.Array) -> jax.Array:
            return total + look_up(self.planes, self.layout.locate(state, read, self.origin)[0])

        return loop(first, end, add, total)


def finite_core(network: Network) -> list[Table]:
    """The core's tables, merged, with a finite penalty on forbidden states."""
    merged = merge(network.core_tables)
    return [Table(nodes, softened(logs.ravel()).reshape(logs.shape)) for nodes, logs in merged]


def tree_chains(
    network: Network, starts: Ints, hubs: Ints, rng: np.random.Generator
) -> tuple[ShardedChains, int]:
    """Markov chains from the `(size, chains)` states `starts`, and the updates a sweep is worth."""
    readout, values = Readout.of(network), network.plan.values
    rows = readout.steps.rows
    layout, planes, reads = lay_out_trees(finite_core(network), values, rows, rng)
    trees, state = Trees.of(layout, planes, rows), padded(starts, rows, np.uint8)
    chains = ShardedChains(_sweep, (trees, readout), state, len(values), int(readout.length), rng)
    if len(hubs):
        is_held = jnp.asarray(np.isin(np.arange(rows), hubs))
        chains.advance(HOLDING_SWEEPS, (trees._replace(is_held=is_held), readout))
    return chains, len(values) + UPDATES_A_READ * reads


def _draw_forest(trees: Trees, key: Key, first: jax.Array, end: jax.Array, work: Work) -> Work:
    visits = trees.layout.visits

    def send_up(step: jax.Array, carry: Any) -> Any:
        messages, odds = carry
        spin, _, parent, start, middle, stop = look_up(visits, first + end - 1 - step)

        def add_shared(read: jax.Array, sums: Any) -> Any:
            rows, plane = trees.layout.locate(work.state, read, trees.origin)
            return [s + look_up(trees.planes, rows + k * plane) for k, s in enumerate(sums)]

        hold = _HOLD * look_up(trees.is_held, spin).astype(np.float32)
        field = look_up(messages, spin) + jnp.where(look_up(work.state, spin), hold, -hold)
        field = trees.add_reads(work.state, start, middle, field)
        low, high, base = loop(middle, stop, add_shared, [field, field, 0 * field])
        gathered = look_up(messages, parent) + base + _softplus_difference(high, low)
        return with_row(messages, parent, gathered), with_row(odds, spin, jnp.stack([low, high]))

    def draw_down(visit: jax.Array, carry: Any) -> Any:
        state, messages = carry
        spin, _, parent, *_ = look_up(visits, visit)
        low, high = look_up(odds, spin)
        words = random_words(fold_in(key, visit), state.shape[1])
        drawn = is_true(words, jnp.where(look_up(state, parent), high, low)).astype(np.uint8)
        return with_row(state, spin, drawn), with_row(messages, spin, jnp.zeros_like(low))

    messages, odds = loop(first, end, send_up, (work.messages, work.odds))
    state, messages = loop(first, end, draw_down, (work.state, messages))
    return Work(state, messages, odds, work.logits)


def _softplus_difference(a: jax.Array, b: jax.Array) -> jax.Array:
    rest = jnp.log((1 + jnp.exp(-abs(a))) / (1 + jnp.exp(-abs(b))))
    return jnp.maximum(a, 0) - jnp.maximum(b, 0) + rest


def _draw_category(trees: Trees, key: Key, visit: jax.Array, work: Work) -> Work:
    state = work.state
    node, count, _, start, stop, _ = look_up(trees.layout.visits, visit)

    def add_read(read: jax.Array, logits: jax.Array) -> Any:
        rows, plane = trees.layout.locate(state, read, trees.origin)

        def add_value(k: jax.Array, logits: jax.Array) -> jax.Array:
            earlier = jnp.where(read == start, 0.0, look_up(logits, k))
            return with_row(logits, k, earlier + look_up(trees.planes, rows + (k - 1) * plane))

        return loop(1, count, add_value, logits)

    logits = loop(start, stop, add_read, work.logits)
    drawn = _category(random_words(fold_in(key, visit), state.shape[1]), logits, count)
    drawn = jnp.where(look_up(trees.is_held, node), look_up(state, node), drawn)
    return work._replace(state=with_row(state, node, drawn), logits=logits)


def _category(words: jax.Array, logits: jax.Array, count: jax.Array) -> Any:
    """One of the first `count` values in each chain, with the chances softmax(logits)."""

    def over_values(step: Any, start: Any) -> Any:
        return loop(1, count, lambda k, carry: step(carry, look_up(logits, k)), start)

    peak = over_values(jnp.maximum, logits[0])
    first = jnp.exp(logits[0] - peak)
    target = uniform(words) * over_values(lambda total, x: total + jnp.exp(x - peak), first)

    def climb(carry: Any, logit: jax.Array) -> Any:
        below, value = carry
        return below + jnp.exp(logit - peak), value + (below < target)

    return over_values(climb, (first, jnp.zeros(words.shape, np.uint8)))[1]


@one_kernel
def _sweep(layout: tuple[Trees, Readout], state: jax.Array, key: jax.Array, sweeps: Any) -> Any:
    trees, readout = layout

    def sweep(number: jax.Array, carry: Any) -> Any:
        sweep_key = fold_in((key[0], key[1]), number)
        work = trees.sweep(sweep_key, carry[0])
        state, tally = readout.read(fold_in(sweep_key, -1), work.state, carry[1])
        return work._replace(state=state), tally

    start = Work.of(state), jnp.zeros(state.shape, np.uint16)
    work, tally = loop(0, sweeps, sweep, start)
    return work.state, tally
