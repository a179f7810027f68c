"""Parallel tempering, which weighs against each other the modes that trap ordinary chains.

Each chain becomes a ladder of states. The rung at β follows target^β · reference^(1−β),
from the graph itself at the top to a reference at the bottom, which is drawn afresh in each round.
A round sweeps every rung by trees, and then offers alternate pairs of neighbours to swap. With
D = log target − log reference, a swap is taken with the chance

    min(1, exp((β_upper − β_lower)·(D_lower − D_upper))).

Only the top rung is counted. The ladders are independent, so they are judged as any chains are.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from pln_thrml.arrays import Floats, Ints
from pln_thrml.errors import ConvergenceError
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.graph.elimination import merge
from pln_thrml.graph.network import NO_ELIMINATION, Network, eliminate_to_network, plan_network
from pln_thrml.sampling.kernels import look_up, one_kernel, padded, with_row
from pln_thrml.sampling.random_bits import Key, fold_in, random_words, uniform
from pln_thrml.sampling.readout import Readout
from pln_thrml.sampling.shards import ShardedChains
from pln_thrml.sampling.steps import Steps, lay_out
from pln_thrml.sampling.tree_gibbs import UPDATES_A_READ, Trees, Work, finite_core
from pln_thrml.sampling.tree_layout import lay_out_trees

MAX_RUNGS = 48
_MOST_BYTES = 2**30
_FIRST_RUNGS = 8
_TUNING_ROUNDS = 8, 8, 16, 32
_REJECTED = 0.5  # the share of swaps at which a ladder carries the most states for its work


class _Ladder(NamedTuple):
    trees: Trees
    """Its planes are those of D, and then those of each rung."""
    planes_a_rung: jax.Array
    tables: jax.Array
    rungs: jax.Array
    gaps: jax.Array
    """Between the β of each rung and that of the next below."""
    reference: Steps
    thresholds: jax.Array
    readout: Readout


def tempered_chains(
    network: Network, reference: list[Table], starts: Ints, budget: int, rng: np.random.Generator
) -> tuple[ShardedChains, int]:
    """Tuned ladders whose rungs all begin at `starts`, and the updates that a round is worth.

    `reference` holds directed tables, each within one of the core's. `budget` counts updates.
    """
    readout, values = Readout.of(network), network.plan.values
    rows, size = readout.steps.rows, len(values)
    tables = _side_by_side(finite_core(network), reference)
    layout, (top, bottom), reads = lay_out_trees(tables, values, rows, rng)
    cost_a_rung = len(network.plan.core) + UPDATES_A_READ * (reads + len(tables))
    memory = MAX_RUNGS * (4 * top.size + rows * starts.shape[1])
    if memory > _MOST_BYTES or 4 * sum(_TUNING_ROUNDS) * _FIRST_RUNGS * cost_a_rung > budget:
        raise ConvergenceError("the chains did not converge, and tempering is past the budget")
    graph = FactorGraph(size, Factors.gather(reference, directed=True))
    drawn = eliminate_to_network(graph, plan_network(graph.structure, NO_ELIMINATION))
    steps = lay_out(drawn.plan, rows)
    thresholds = jax.device_put(steps.thresholds(drawn.tail_probabilities[0]))

    def ladder(betas: Floats) -> _Ladder:
        planes = np.vstack([top - bottom, bottom + betas[:, None] * (top - bottom)], dtype="f4")
        return _Ladder(
            trees=Trees.of(layout, planes, rows),
            planes_a_rung=jnp.int32(top.size),
            tables=jnp.int32(len(tables)),
            rungs=jnp.int32(len(betas)),
            gaps=jnp.asarray(padded(-np.diff(betas), MAX_RUNGS, np.float32)),
            reference=steps,
            thresholds=thresholds,
            readout=readout,
        )

    betas: Floats = np.linspace(1, 0, _FIRST_RUNGS)
    states = np.tile(padded(starts, rows, np.uint8), (MAX_RUNGS, 1, 1))
    for rounds in _TUNING_ROUNDS:
        state = states.reshape(-1, starts.shape[1])
        chains = ShardedChains(_run, ladder(betas), state, len(state), rows + MAX_RUNGS, rng)
        rejected = chains.advance(rounds)[rows:].mean(axis=1) / (rounds / 2)
        betas, nearest = _respaced(betas, rejected[: len(betas) - 1])
        states = chains.states().reshape(states.shape)[padded(nearest, MAX_RUNGS)]
    state = states.reshape(-1, starts.shape[1])
    chains = ShardedChains(_run, ladder(betas), state, size, int(readout.length), rng)
    return chains, size + len(betas) * cost_a_rung


def _side_by_side(target: list[Table], reference: list[Table]) -> list[Table]:
    """Tables with a batch of two: the target, and the reference."""
    first = [Table(nodes, np.concatenate([logs, 0 * logs])) for nodes, logs in target]
    second = [Table(nodes, np.concatenate([0 * logs, logs])) for nodes, logs in reference]
    return merge(first + second)


def _respaced(betas: Floats, rejected: Floats) -> tuple[Floats, Ints]:
    """Rungs between which swaps are rejected equally often, and the old rung nearest to each."""
    barrier = np.append(0, np.cumsum(rejected + 1e-6))
    count = min(math.ceil(barrier[-1] / _REJECTED) + 2, MAX_RUNGS)
    places = np.interp(np.linspace(0, barrier[-1], count), barrier, np.arange(len(betas)))
    return np.interp(places, np.arange(len(betas)), betas), places.round().astype(int)


@one_kernel
def _run(ladder: _Ladder, state: jax.Array, key: jax.Array, rounds: jax.Array) -> Any:
    """The state holds rung after rung. The tally ends with each rung's rejected swaps."""
    chains = state.shape[1]
    states = state.reshape(MAX_RUNGS, -1, chains)

    def run_round(number: jax.Array, carry: Any) -> Any:
        states, work, tally, rejected = carry
        round_key = fold_in((key[0], key[1]), number)
        states, work, differences = _move_rungs(ladder, round_key, states, work)
        # Each call starts on a side that its key picks, as a call may be one round long.
        side = (number + (key[0] >> 31).astype(np.int32)) % 2
        states, rejected = _swap(
            ladder, fold_in(round_key, -1), side, states, differences, rejected
        )
        _, tally = ladder.readout.read(fold_in(round_key, -2), states[0], tally)
        return states, work, tally, rejected

    tallies = jnp.zeros(states.shape[1:], np.uint16), jnp.zeros((MAX_RUNGS, chains), np.uint16)
    states, _, *counts = lax.fori_loop(0, rounds, run_round, (states, Work.of(states[0]), *tallies))
    # The nodes outside the core were only drawn into a copy, and the caller checks them all.
    top, _ = ladder.readout.read(fold_in((key[0], key[1]), -1), states[0], counts[0])
    return states.at[0].set(top).reshape(state.shape), jnp.concatenate(counts)


def _move_rungs(ladder: _Ladder, key: Key, states: jax.Array, work: Work) -> Any:
    """Sweep each rung, or draw it afresh if it is the lowest. Also gives D for each."""
    lowest, chains = ladder.rungs - 1, states.shape[2]

    def difference(state: jax.Array) -> Any:
        return ladder.trees.add_reads(state, 0, ladder.tables, jnp.zeros(chains, np.float32))

    def sweep_rung(rung: jax.Array, carry: Any) -> Any:
        states, work, differences = carry
        trees = ladder.trees._replace(origin=(rung + 1) * ladder.planes_a_rung)
        work = trees.sweep(fold_in(key, rung), work._replace(state=look_up(states, rung)))
        differences = with_row(differences, rung, difference(work.state))
        return with_row(states, rung, work.state), work, differences

    fresh = ladder.reference.draw(fold_in(key, lowest), look_up(states, lowest), ladder.thresholds)
    differences = with_row(jnp.zeros((MAX_RUNGS, chains), np.float32), lowest, difference(fresh))
    return lax.fori_loop(
        0, lowest, sweep_rung, (with_row(states, lowest, fresh), work, differences)
    )


def _swap(
    ladder: _Ladder,
    key: Key,
    side: jax.Array,
    states: jax.Array,
    differences: jax.Array,
    rejected: jax.Array,
) -> Any:
    """Taking the even and the odd pairs in turn keeps a state moving one way along the ladder."""

    def swap_pair(pair: jax.Array, carry: Any) -> Any:
        states, rejected = carry
        upper = 2 * pair + side
        gain = look_up(differences, upper + 1) - look_up(differences, upper)
        chances = uniform(random_words(fold_in(key, pair), states.shape[2]))
        is_taken = chances < jnp.exp(look_up(ladder.gaps, upper) * gain)
        both = lax.dynamic_slice_in_dim(states, upper, 2)
        # Without the barrier, XLA would copy all the states to update two of them in place.
        swapped = lax.optimization_barrier(jnp.where(is_taken, both[::-1], both))
        states = lax.dynamic_update_slice_in_dim(states, swapped, upper, 0)
        return states, with_row(rejected, upper, look_up(rejected, upper) + ~is_taken)

    return lax.fori_loop(0, (ladder.rungs - side) // 2, swap_pair, (states, rejected))
