"""The kernel of parallel tempering: rounds on a ladder of distributions.

The rung at β follows target^β · reference^(1−β). A round sweeps every rung by trees, draws the
lowest afresh from the reference, and then offers alternate pairs of neighbours to swap. With
D = log target − log reference, a swap is taken with the chance

    min(1, exp((β_upper − β_lower)·(D_lower − D_upper))).

Only the top rung is counted.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from pln_thrml.sampling.kernels import look_up, loop, one_kernel, with_row
from pln_thrml.sampling.random_bits import Key, fold_in, random_words, uniform
from pln_thrml.sampling.readout import Readout
from pln_thrml.sampling.steps import Steps
from pln_thrml.sampling.tree_gibbs import Trees, Work

MAX_RUNGS = 48
MARK = -2
"""A spare row of the state, which travels with it and is cleared by a fresh draw."""


class Ladder(NamedTuple):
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


@one_kernel
def run_rounds(ladder: Ladder, state: jax.Array, key: jax.Array, rounds: jax.Array) -> Any:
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
    states, _, *counts = loop(0, rounds, run_round, (states, Work.of(states[0]), *tallies))
    # The nodes outside the core were only drawn into a copy, and the caller checks them all.
    top, _ = ladder.readout.read(fold_in((key[0], key[1]), -1), states[0], counts[0])
    return states.at[0].set(top).reshape(state.shape), jnp.concatenate(counts)


def _move_rungs(ladder: Ladder, key: Key, states: jax.Array, work: Work) -> Any:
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
    fresh = fresh.at[MARK].set(0)
    differences = with_row(jnp.zeros((MAX_RUNGS, chains), np.float32), lowest, difference(fresh))
    return loop(0, lowest, sweep_rung, (with_row(states, lowest, fresh), work, differences))


def _swap(
    ladder: Ladder,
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

    return loop(0, (ladder.rungs - side) // 2, swap_pair, (states, rejected))
