"""What a chip does: each sweep updates the cells of one colour, and then those of the other.

Cells of one colour are not coupled, so visiting them one by one is the same as all at once. The
copies on a chip are independent, so they run as the chains of one copy.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from pln_thrml.graph import FactorGraph, Factors
from pln_thrml.graph.network import direct, plan_network
from pln_thrml.sampling.convergence import dispersed_starts, outcomes_of
from pln_thrml.sampling.interface import NARROW
from pln_thrml.sampling.kernels import count_outcomes, look_up, one_kernel, padded
from pln_thrml.sampling.random_bits import fold_in
from pln_thrml.sampling.shards import ShardedChains
from pln_thrml.sampling.spin_gibbs import Fields, lay_out_fields
from pln_thrml.sampling.steps import Steps, lay_out


class _Program(NamedTuple):
    cells: Fields
    readout: Steps
    thresholds: jax.Array
    outcomes: jax.Array
    tallied: jax.Array


def two_colour_chains(
    cells: Sequence[Factors], readout: FactorGraph, nodes: int, rng: np.random.Generator
) -> ShardedChains:
    """The first `nodes` of `readout` are read back from the rest: the cells, sorted by colour."""
    fields = lay_out_fields(FactorGraph(readout.size, cells, dict.fromkeys(range(nodes), 0)))
    given = replace(readout, clamped=dict.fromkeys(range(nodes, readout.size), 0))
    network, outcomes = (
        direct(given, plan_network(given.structure, NARROW)),
        outcomes_of(given.values),
    )
    steps = lay_out(network.plan, max(readout.size + 2, len(outcomes)), general=True)
    rows = len(steps.headers)
    arrays = steps.thresholds(network.exceeds)[0], padded(outcomes, rows), np.int32(len(outcomes))
    program = _Program(fields, steps, *jax.device_put(arrays))
    return ShardedChains(_sweep, program, rows, len(outcomes), dispersed_starts(readout, rng), rng)


@one_kernel
def _sweep(program: _Program, state: jax.Array, key: jax.Array, sweeps: jax.Array) -> Any:
    def sweep(number: jax.Array, carry: Any) -> Any:
        cells, sweep_key = program.cells, fold_in((key[0], key[1]), number)

        def update(index: jax.Array, state: jax.Array) -> jax.Array:
            return cells.update(sweep_key, state, look_up(cells.free, index))

        state = lax.fori_loop(0, cells.length, update, carry[0])
        state = program.readout.draw(sweep_key, state, program.thresholds)
        return state, count_outcomes(carry[1], state, program.outcomes, program.tallied)

    return lax.fori_loop(0, sweeps, sweep, (state, jnp.zeros(state.shape, np.uint16)))
