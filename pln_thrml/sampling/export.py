"""A factor graph as plain thrml objects, to sample or inspect with no code of ours."""

from collections.abc import Sequence
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from thrml import Block, SpinNode
from thrml.models import SpinEBMFactor

from pln_thrml.arrays import Bools, Ints
from pln_thrml.errors import PLNError
from pln_thrml.graph import FactorGraph, spin_terms
from pln_thrml.graph.colouring import CLAMPED, colour
from pln_thrml.graph.network import direct, plan_network
from pln_thrml.sampling.convergence import dispersed_starts
from pln_thrml.sampling.interface import NARROW


@dataclass(frozen=True, eq=False)
class ThrmlModel:
    """The arguments of `BlockGibbsSpec`, `FactorSamplingProgram` and `sample_states`."""

    nodes: list[SpinNode]
    """`nodes[i]` is spin `i` of the graph."""
    factors: list[SpinEBMFactor]
    free_blocks: list[Block[SpinNode]]
    clamped_blocks: list[Block[SpinNode]]
    free_states: list[jax.Array]
    """Where to start: `(chains, len(block))` for each free block."""
    clamped_states: list[jax.Array]


def export(graph: FactorGraph, chains: int = 1, seed: int = 0) -> ThrmlModel:
    """Build the thrml objects for one graph.

    Gibbs chains cannot cross a certain link, so the starting states are independent draws from
    the graph itself. On a graph too wide for that they are dispersed, and need a burn-in.
    """
    if graph.batch > 1:
        raise PLNError(f"this is a batch of {graph.batch} graphs; export one with .member(index)")
    rng = np.random.default_rng(seed)
    plan = plan_network(graph.structure, NARROW)
    if plan.core:
        starts = dispersed_starts(graph, rng, chains)
    else:
        starts = direct(graph, plan).draw(0, chains, rng)
    terms = spin_terms(graph)
    scopes = [term.spins for term in terms]
    colours = colour(graph.size, scopes, graph.clamped)
    return build_model(scopes, [term.weights[0] for term in terms], colours, starts)


def build_model(
    scopes: Sequence[Ints],
    weights: Sequence[jax.typing.ArrayLike],
    colours: Ints,
    states: Bools | jax.Array,
) -> ThrmlModel:
    """From Ising terms, a valid colouring and `(size, chains)` states. The last may be traced."""
    nodes = [SpinNode() for _ in colours]

    def block(spins: Ints) -> Block[SpinNode]:
        return Block([nodes[spin] for spin in spins])

    free, clamped = block_spins(colours)
    return ThrmlModel(
        nodes,
        [
            SpinEBMFactor([block(column) for column in spins.T], jnp.asarray(weight))
            for spins, weight in zip(scopes, weights, strict=True)
        ],
        [block(spins) for spins in free],
        [block(spins) for spins in clamped],
        [jnp.asarray(states[spins].T) for spins in free],
        [jnp.asarray(states[spins, 0]) for spins in clamped],
    )


def block_spins(colours: Ints) -> tuple[list[Ints], list[Ints]]:
    """The spins of the free blocks, and of the clamped block if there is one."""
    blocks: dict[int, Ints] = {c: np.flatnonzero(colours == c) for c in np.unique(colours)}
    clamped = [blocks.pop(CLAMPED)] if CLAMPED in blocks else []
    return list(blocks.values()), clamped
