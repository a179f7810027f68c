"""Single-spin Gibbs sampling in Ising form, for graphs too wide to direct.

A spin is true with probability σ(2γ), where γ = bias + Σ_t weight_t · Π_{j ∈ t, j ≠ i} s_j. With
b_t = (1 + Π s_j)/2, which is 0 or 1, that is 2γ = 2·(bias − Σ weight_t) + Σ 4·weight_t·b_t.
Spins are visited one after another, so no colouring is needed.
"""

from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from pln_thrml.arrays import Ints
from pln_thrml.graph import FactorGraph, spin_terms
from pln_thrml.sampling.kernels import look_up, one_kernel, padded, size_class, with_row
from pln_thrml.sampling.program import ChainConditional
from pln_thrml.sampling.random_bits import Key, fold_in, is_true
from pln_thrml.sampling.shards import ShardedChains

_BUNDLE = 4  # terms that are summed in one pass over the chains


class FieldConditional(ChainConditional):
    """thrml's `SpinGibbsConditional`, for a vector of chains."""

    def draw(self, words: jax.Array, parameters: Any, neighbours: list[jax.Array]) -> jax.Array:
        rest, weights = parameters
        log_odds = _add_bundle(rest, weights, neighbours)
        return is_true(words, log_odds)


def _add_bundle(log_odds: jax.Array, weights: jax.Array, neighbours: list[jax.Array]) -> jax.Array:
    width = len(neighbours) // _BUNDLE
    for term in range(_BUNDLE):
        positive = reduce(lambda a, b: a ^ b ^ 1, neighbours[term * width : (term + 1) * width])
        log_odds += weights[term] * positive
    return log_odds


class Fields(NamedTuple):
    """Each spin's terms, in bundles. The row after the last spin is always true."""

    length: jax.Array
    free: jax.Array
    held: jax.Array
    constants: jax.Array
    starts: jax.Array
    """Spin i owns the bundles from `starts[i]` to `starts[i + 1]`, and at least one."""
    weights: jax.Array
    neighbours: jax.Array

    def update(self, key: Key, state: jax.Array, spin: jax.Array) -> jax.Array:
        """The state with one spin drawn anew."""

        def add(bundle: jax.Array, log_odds: jax.Array) -> jax.Array:
            rows = [look_up(state, row) for row in look_up(self.neighbours, bundle)]
            return _add_bundle(log_odds, look_up(self.weights, bundle), rows)

        first, end = look_up(self.starts, spin), look_up(self.starts, spin + 1)
        constant = jnp.full(state.shape[1], look_up(self.constants, spin))
        parameters = lax.fori_loop(first + 1, end, add, constant), look_up(self.weights, first)
        neighbours = list(look_up(self.neighbours, first))
        drawn = FieldConditional().update(fold_in(key, spin), state, parameters, neighbours)
        return with_row(state, spin, drawn)


def spin_chains(graph: FactorGraph, starts: Ints, rng: np.random.Generator) -> ShardedChains:
    """Markov chains from the `(size, chains)` states `starts`."""
    fields = lay_out_fields(graph)
    return ShardedChains(_sweep, fields, len(fields.free), graph.size, starts, rng)


def lay_out_fields(graph: FactorGraph) -> Fields:
    biases, *products = spin_terms(graph)
    arity = max([2, *[terms.nodes.shape[1] for terms in products]])
    views: list[Ints] = [np.empty((0, arity), int)]  # each term, with each of its spins first
    strengths = [np.empty(0)]
    for terms in products:
        for turn in range(terms.nodes.shape[1]):
            spare = ((0, 0), (0, arity - terms.nodes.shape[1]))
            views.append(np.pad(np.roll(terms.nodes, turn, 1), spare, constant_values=graph.size))
            strengths.append(terms.weights[0])
    spins, weight = np.concatenate(views), np.concatenate(strengths)
    order = np.argsort(spins[:, 0], kind="stable")
    owner, others, weight = spins[order, 0], spins[order, 1:], weight[order]

    degrees = np.bincount(owner, minlength=graph.size)
    starts = np.append(0, np.maximum(-(-degrees // _BUNDLE), 1).cumsum())
    slots = starts[owner] * _BUNDLE + np.arange(len(owner)) - (degrees.cumsum() - degrees)[owner]
    rows, bundles = size_class(graph.size + 1), size_class(starts[-1], 1024)
    weights = np.zeros((bundles, _BUNDLE), np.float32)
    neighbours = np.zeros((bundles * _BUNDLE, arity - 1), np.int32)
    weights.flat[slots], neighbours[slots] = 4 * weight, others
    constants = 2 * (biases.weights[0] - np.bincount(owner, weight, graph.size))
    free = np.setdiff1d(np.arange(graph.size), list(graph.clamped))
    held = np.isin(np.arange(rows), list(graph.clamped))
    arrays = [padded(free, rows), held, padded(constants, rows, np.float32), padded(starts, rows)]
    return Fields(
        *jax.device_put([np.int32(len(free)), *arrays, weights, neighbours.reshape(bundles, -1)])
    )


@one_kernel
def _sweep(fields: Fields, state: jax.Array, key: jax.Array, sweeps: jax.Array) -> Any:
    def sweep(number: jax.Array, carry: Any) -> Any:
        sweep_key = fold_in((key[0], key[1]), number)

        def update(index: jax.Array, carry: Any) -> Any:
            state, tally = carry
            spin = look_up(fields.free, index)
            state = fields.update(sweep_key, state, spin)
            return state, with_row(tally, spin, look_up(tally, spin) + look_up(state, spin))

        return lax.fori_loop(0, fields.length, update, carry)

    last, tally = lax.fori_loop(0, sweeps, sweep, (state, jnp.zeros(state.shape, np.uint16)))
    return last, tally + fields.held[:, None] * state * sweeps.astype(np.uint16)
