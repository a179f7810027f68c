"""Block-parallel Gibbs sampling of any Ising graph, by thrml: all spins of one colour at once.

This is what a chip does, and what suits an accelerator. thrml pads every spin of a block to the
highest degree in it, so each colour is split into blocks of like degree.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from pln_thrml.arrays import Bools, Ints
from pln_thrml.graph import FactorGraph, SpinTerms, spin_terms
from pln_thrml.graph.colouring import CLAMPED, colour, validate_colouring
from pln_thrml.graph.factor_graph import Structure
from pln_thrml.graph.ising import structure_of
from pln_thrml.sampling.conditionals import SpinConditional
from pln_thrml.sampling.kernels import look_up, loop, one_kernel
from pln_thrml.sampling.program import Wiring, build_program, sweep
from pln_thrml.sampling.random_bits import fold_in
from pln_thrml.sampling.shards import SHARD, Kernel, ShardedChains
from pln_thrml.sampling.starts import HOLDING_SWEEPS

_LOW_DEGREE = 4  # up to here, padding costs less than another block


class Patterns(NamedTuple):
    """What to count: in each row, that all of some spins have their values."""

    spins: Ints
    values: Bools

    @classmethod
    def each_spin_true(cls, size: int) -> Self:
        return cls(np.arange(size)[:, None], np.ones((size, 1), bool))


class _Layout(NamedTuple):
    weights: Sequence[Any]
    patterns: Patterns


def block_chains(
    terms: Sequence[SpinTerms],
    colours: Ints,
    patterns: Patterns,
    starts: Ints,
    rng: np.random.Generator,
) -> ShardedChains:
    """Markov chains from the `(size, chains)` states `starts`, which count `patterns`."""
    kernel = _compile(structure_of(terms, len(colours)), tuple(colours.tolist()))
    layout = jax.device_put(_Layout([term.weights[0] for term in terms], patterns))
    return ShardedChains(kernel, layout, starts, len(starts), len(patterns.spins), rng)


def graph_chains(
    graph: FactorGraph, starts: Ints, hubs: Ints, rng: np.random.Generator
) -> ShardedChains:
    """Markov chains on a graph of spins. Its hubs are clamped for the first few sweeps."""
    terms, patterns = spin_terms(graph), Patterns.each_spin_true(graph.size)
    colours = colour(graph.size, [term.nodes for term in terms], graph.clamped)
    if len(hubs):
        held = np.where(np.isin(np.arange(graph.size), hubs), CLAMPED, colours)
        settling = block_chains(terms, held, patterns, starts, rng)
        settling.advance(HOLDING_SWEEPS)
        starts = settling.states()
    return block_chains(terms, colours, patterns, starts, rng)


def _wiring(structure: Structure, colours: Ints) -> Wiring:
    scopes = [group.nodes for group in structure.scopes()]
    validate_colouring(colours, scopes)
    degrees = np.zeros(structure.size)
    for scope in scopes:
        if scope.shape[1] > 1:
            degrees += np.bincount(scope.ravel(), minlength=structure.size)
    classes = np.ceil(np.log2(np.maximum(degrees, _LOW_DEGREE)))
    free = []
    for number in np.unique(colours[colours != CLAMPED]):
        spins = np.flatnonzero(colours == number)
        free.append([spins[classes[spins] == like] for like in np.unique(classes[spins])])
    clamped = np.flatnonzero(colours == CLAMPED)
    return Wiring(scopes, free, [clamped] if len(clamped) else [])


@lru_cache(maxsize=32)
def _compile(structure: Structure, colours: tuple[int, ...]) -> Kernel:
    """The program is built while tracing, so that new weights compile nothing."""
    wiring = _wiring(structure, np.array(colours))
    rows = np.argsort(np.concatenate([*wiring.free, *wiring.clamped]))

    @one_kernel
    def run(layout: _Layout, state: jax.Array, key: jax.Array, sweeps: jax.Array) -> Any:
        program = build_program(wiring, layout.weights, SpinConditional(), SHARD)
        clamped = [state[spins] == 1 for spins in wiring.clamped]
        watched = look_up(jnp.asarray(rows), layout.patterns.spins)

        def run_sweep(number: jax.Array, carry: Any) -> Any:
            free, tally = carry
            sweep_key = fold_in((key[0], key[1]), number)
            free, _ = sweep(program, sweep_key, free, clamped, [None] * len(free))
            spins = jnp.concatenate(free + clamped)
            is_met = jnp.bool_(True)
            for column, values in zip(watched.T, layout.patterns.values.T, strict=True):
                is_met &= look_up(spins, column) == values[:, None]
            return free, tally + is_met

        start = [state[spins] == 1 for spins in wiring.free]
        tally = jnp.zeros((len(watched), SHARD), np.uint16)
        free, tally = loop(0, sweeps, run_sweep, (start, tally))
        return jnp.concatenate(free + clamped)[rows].astype(np.uint8), tally

    return run
