"""Our own kernel for single-spin Gibbs sampling on a CPU, in Ising form.

A spin is true with probability σ(2γ), where γ = bias + Σ_t weight_t · Π_{j ∈ t, j ≠ i} s_j. With
b_t = (1 + Π s_j)/2, which is 0 or 1, that is 2γ = 2·(bias − Σ weight_t) + Σ 4·weight_t·b_t.
Spins are visited one after another, so no colouring is needed, and the wiring is data, so a new
graph seldom compiles anything. Only a network's core runs so; its leaves are drawn from that.
"""

from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from pln_thrml.arrays import Ints
from pln_thrml.graph import FactorGraph, Factors, spin_terms
from pln_thrml.graph.network import Network
from pln_thrml.sampling.kernels import (
    look_up,
    loop,
    one_kernel,
    padded,
    size_class,
    with_row,
)
from pln_thrml.sampling.random_bits import Key, fold_in, is_true, random_words
from pln_thrml.sampling.readout import Readout
from pln_thrml.sampling.shards import ShardedChains
from pln_thrml.sampling.starts import HOLDING_SWEEPS

_BUNDLE = 4  # terms that are summed in one pass over the chains


class _Fields(NamedTuple):
    """Each spin's terms, in bundles. The row after the last node is always true."""

    constants: jax.Array
    starts: jax.Array
    """Spin i owns the bundles from `starts[i]` to `starts[i + 1]`, and at least one."""
    weights: jax.Array
    neighbours: jax.Array

    def draw(self, key: Key, state: jax.Array, spin: jax.Array) -> jax.Array:
        """One spin's new value in each chain."""
        width = self.neighbours.shape[1] // _BUNDLE

        def add(bundle: jax.Array, log_odds: jax.Array) -> jax.Array:
            rows = [look_up(state, row) for row in look_up(self.neighbours, bundle)]
            for term, weight in enumerate(look_up(self.weights, bundle)):
                others = rows[term * width : (term + 1) * width]
                log_odds += weight * reduce(lambda a, b: a ^ b ^ 1, others)
            return log_odds

        first, end = look_up(self.starts, spin), look_up(self.starts, spin + 1)
        constant = jnp.full(state.shape[1], look_up(self.constants, spin))
        log_odds = add(first, loop(first + 1, end, add, constant))
        return is_true(random_words(fold_in(key, spin), state.shape[1]), log_odds).astype(np.uint8)


class _Layout(NamedTuple):
    length: jax.Array
    visits: jax.Array
    """A spin, and its row of the tally."""
    fields: _Fields
    readout: Readout


def spin_chains(
    network: Network, starts: Ints, hubs: Ints, rng: np.random.Generator
) -> tuple[ShardedChains, int]:
    """Markov chains on a core of spins, from `starts`, and the updates that a sweep is worth."""
    values, core = np.array(network.plan.values), np.array(network.plan.core)
    readout = Readout.of(network, uncounted=network.plan.core)
    rows, tally_ends = readout.steps.rows, np.cumsum(values - 1)
    fields = _lay_out_fields(FactorGraph(len(values), Factors.gather(network.core_tables)), rows)

    def visiting(spins: Ints) -> _Layout:
        visits = padded(np.stack([spins, tally_ends[spins] - 1], axis=1), rows)
        return _Layout(jnp.int32(len(spins)), jnp.asarray(visits), fields, readout)

    state = padded(starts, rows, np.uint8)
    state[len(values)] = 1
    chains = ShardedChains(_sweep, visiting(core), state, len(values), int(tally_ends[-1]), rng)
    if len(hubs):
        chains.advance(HOLDING_SWEEPS, visiting(np.setdiff1d(core, hubs)))
    return chains, int(np.max(fields.starts))


def _lay_out_fields(graph: FactorGraph, rows: int) -> _Fields:
    biases, *products = spin_terms(graph)
    arity = max([2, *[terms.nodes.shape[1] for terms in products]])
    views: list[Ints] = [np.empty((0, arity), int)]  # each term, with each of its spins first
    strengths = [np.empty(0)]
    for terms in products:
        for turn in range(terms.nodes.shape[1]):
            view = np.full((len(terms.nodes), arity), graph.size)
            view[:, : terms.nodes.shape[1]] = np.roll(terms.nodes, turn, axis=1)
            views.append(view)
            strengths.append(terms.weights[0])
    spins, weight = np.concatenate(views), np.concatenate(strengths)
    order = np.argsort(spins[:, 0], kind="stable")
    owner, others, weight = spins[order, 0], spins[order, 1:], weight[order]

    degrees = np.bincount(owner, minlength=graph.size)
    starts = np.append(0, np.maximum(-(-degrees // _BUNDLE), 1).cumsum())
    slots = starts[owner] * _BUNDLE + np.arange(len(owner)) - (degrees.cumsum() - degrees)[owner]
    bundles = size_class(starts[-1], 4 * rows)
    weights = np.zeros((bundles, _BUNDLE), np.float32)
    neighbours = np.zeros((bundles * _BUNDLE, arity - 1), np.int32)
    weights.flat[slots], neighbours[slots] = 4 * weight, others
    constants = 2 * (biases.weights[0] - np.bincount(owner, weight, graph.size))
    arrays = padded(constants, rows, np.float32), padded(starts, rows), weights
    return _Fields(*jax.device_put([*arrays, neighbours.reshape(bundles, -1)]))


@one_kernel
def _sweep(layout: _Layout, state: jax.Array, key: jax.Array, sweeps: jax.Array) -> Any:
    def sweep(number: jax.Array, carry: Any) -> Any:
        sweep_key = fold_in((key[0], key[1]), number)

        def update(index: jax.Array, carry: Any) -> Any:
            state, tally = carry
            spin, row = look_up(layout.visits, index)
            state = with_row(state, spin, layout.fields.draw(sweep_key, state, spin))
            return state, with_row(tally, row, look_up(tally, row) + look_up(state, spin))

        state, tally = loop(0, layout.length, update, carry)
        return layout.readout.read(fold_in(sweep_key, -1), state, tally)

    return loop(0, sweeps, sweep, (state, jnp.zeros(state.shape, np.uint16)))
