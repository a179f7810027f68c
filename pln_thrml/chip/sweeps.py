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
from pln_thrml.graph.network import eliminate_to_network, plan_network
from pln_thrml.sampling.convergence import dispersed_starts
from pln_thrml.sampling.interface import NARROW
from pln_thrml.sampling.kernels import look_up, one_kernel
from pln_thrml.sampling.random_bits import fold_in
from pln_thrml.sampling.readout import Readout
from pln_thrml.sampling.shards import ShardedChains
from pln_thrml.sampling.spin_gibbs import Fields, lay_out_fields


class _Program(NamedTuple):
    cells: Fields
    readout: Readout


def two_colour_chains(
    cells: Sequence[Factors], readout: FactorGraph, nodes: int, rng: np.random.Generator
) -> ShardedChains:
    """The first `nodes` of `readout` are read back from the rest: the cells, sorted by colour."""
    fields = lay_out_fields(FactorGraph(readout.size, cells, dict.fromkeys(range(nodes), 0)))
    given = replace(readout, clamped=dict.fromkeys(range(nodes, readout.size), 0))
    ending = Readout.of(eliminate_to_network(given, plan_network(given.structure, NARROW)))
    program, starts = _Program(fields, ending), dispersed_starts(readout, rng)
    return ShardedChains(_sweep, program, ending.rows, int(ending.tallied), starts, rng)


@one_kernel
def _sweep(program: _Program, state: jax.Array, key: jax.Array, sweeps: jax.Array) -> Any:
    def sweep(number: jax.Array, carry: Any) -> Any:
        cells, sweep_key = program.cells, fold_in((key[0], key[1]), number)

        def update(index: jax.Array, state: jax.Array) -> jax.Array:
            return cells.update(sweep_key, state, look_up(cells.free, index))

        state = lax.fori_loop(0, cells.length, update, carry[0])
        return program.readout.read(sweep_key, state, carry[1])

    return lax.fori_loop(0, sweeps, sweep, (state, jnp.zeros(state.shape, np.uint16)))
