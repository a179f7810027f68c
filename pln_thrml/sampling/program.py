"""An Ising graph as a thrml program that runs many Markov chains at once.

thrml's own constructor builds the program from `SpinNode`s and `SpinEBMFactor`s, and thrml's
`sample_blocks` sweeps it. It is tuned through two of thrml's extension points. A node's state is a
vector with one entry for each chain, which is the axis that vectorises, and the conditionals are
those of `conditionals`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import thrml
from thrml import AbstractConditionalSampler, Block, BlockGibbsSpec, FactorSamplingProgram, SpinNode
from thrml.models import SpinEBMFactor

from pln_thrml.arrays import Ints
from pln_thrml.sampling.random_bits import Key, as_jax_key


class Wiring(NamedTuple):
    """An Ising graph without its weights, divided into blocks."""

    scopes: Sequence[Ints]
    """The spins of the terms, as a `(count, arity)` array for each arity."""
    colours: Sequence[Sequence[Ints]]
    """The free blocks. A sweep updates one colour after another, and its blocks at once."""
    clamped: Sequence[Ints]
    """The blocks that keep their values."""

    @property
    def free(self) -> list[Ints]:
        return [block for colour in self.colours for block in colour]


def build_program(
    wiring: Wiring,
    weights: Sequence[jax.Array],
    conditional: AbstractConditionalSampler,
    chains: int,
) -> FactorSamplingProgram:
    """The program with one array of weights for each of `wiring.scopes`. They may be traced."""
    nodes = {spin: SpinNode() for spins in [*wiring.free, *wiring.clamped] for spin in spins}

    def block(spins: Ints) -> Block[Any]:
        return Block([nodes[spin] for spin in spins])

    factors = [
        SpinEBMFactor([block(column) for column in scope.T], weight)
        for scope, weight in zip(wiring.scopes, weights, strict=True)
        if len(scope)
    ]
    spec = BlockGibbsSpec(
        [tuple(map(block, colour)) for colour in wiring.colours],
        list(map(block, wiring.clamped)),
        {SpinNode: jax.ShapeDtypeStruct((chains,), bool)},
    )
    return FactorSamplingProgram(spec, [conditional] * len(wiring.free), factors, [])


def sweep(
    program: FactorSamplingProgram,
    key: Key,
    free: Sequence[jax.Array],
    clamped: Sequence[jax.Array],
    notes: Sequence[Any],
) -> tuple[list[jax.Array], list[Any]]:
    """Have thrml update every free block once. `notes` are its sampler states, one a block."""
    # thrml changes the lists that it is given.
    return thrml.sample_blocks(as_jax_key(key), list(free), list(clamped), program, list(notes))
