"""A factor graph as plain thrml objects, to sample or inspect with no code of ours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from thrml import AbstractConditionalSampler, Block, CategoricalNode, SpinNode
from thrml.models import (
    CategoricalEBMFactor,
    CategoricalGibbsConditional,
    DiscreteEBMFactor,
    IsingEBM,
    SpinEBMFactor,
    SpinGibbsConditional,
)

from pln_thrml.arrays import Ints
from pln_thrml.chip.layout import Layout
from pln_thrml.errors import PLNError
from pln_thrml.graph import FactorGraph, spin_terms
from pln_thrml.graph.colouring import CLAMPED, colour
from pln_thrml.sampling.kernels import outside_any_trace
from pln_thrml.sampling.starts import dispersed_starts, exact_starts, narrow_network


@dataclass(frozen=True, eq=False)
class ThrmlModel:
    """The arguments of `BlockGibbsSpec`, `FactorSamplingProgram` and `sample_states`."""

    nodes: list[SpinNode | CategoricalNode]
    """`nodes[i]` is node `i` of the graph."""
    factors: list[DiscreteEBMFactor]
    free_blocks: list[Block[Any]]
    clamped_blocks: list[Block[Any]]
    samplers: list[AbstractConditionalSampler]
    """thrml's own conditional for each free block."""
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
    with outside_any_trace():
        if network := narrow_network(graph):
            starts = exact_starts(network, rng, chains)
        else:
            starts = dispersed_starts(graph, rng, chains)
    terms = [term for term in spin_terms(graph) if len(term.nodes)]
    scopes = [term.nodes for term in terms]
    blocks = block_spins(colour(graph.size, scopes, graph.clamped), graph.values)
    return build_model(scopes, [term.weights[0] for term in terms], graph.values, blocks, starts)


def export_ising(layout: Layout) -> tuple[IsingEBM, list[Block[Any]]]:
    """A chip's layout as thrml's model, whose node i is cell i, and a block for each colour."""
    nodes: list[Any] = [SpinNode() for _ in layout.cells]
    edges = [(nodes[a], nodes[b]) for a, b in layout.edges]
    weights = jnp.asarray(layout.biases), jnp.asarray(layout.couplings)
    members = [np.flatnonzero(layout.colours == colour) for colour in np.unique(layout.colours)]
    blocks = [Block([nodes[cell] for cell in cells]) for cells in members]
    return IsingEBM(nodes, edges, *weights, jnp.ones(())), blocks


def build_model(
    scopes: Sequence[Ints],
    weights: Sequence[Any],
    values: Ints,
    blocks: tuple[list[Ints], list[Ints]],
    states: Ints | jax.Array,
) -> ThrmlModel:
    """From Ising terms and `(size, chains)` states. The weights and the states may be traced."""
    nodes = [SpinNode() if count == 2 else CategoricalNode() for count in values]

    def block(spins: Ints) -> Block[Any]:
        return Block([nodes[spin] for spin in spins])

    def factor(scope: Ints, weight: jax.Array) -> DiscreteEBMFactor:
        spins = [block(column) for column in scope.T if values[column[0]] == 2]
        categories = [block(column) for column in scope.T[len(spins) :]]
        if spins and categories:
            return DiscreteEBMFactor(spins, categories, weight)
        return SpinEBMFactor(spins, weight) if spins else CategoricalEBMFactor(categories, weight)

    def state(spins: Ints) -> jax.Array:
        return jnp.asarray(states[spins].T, bool if values[spins[0]] == 2 else np.uint8)

    free, clamped = blocks
    sizes = [int(values[spins[0]]) for spins in free]
    return ThrmlModel(
        nodes,
        [factor(scope, jnp.asarray(weight)) for scope, weight in zip(scopes, weights, strict=True)],
        [block(spins) for spins in free],
        [block(spins) for spins in clamped],
        [SpinGibbsConditional() if n == 2 else CategoricalGibbsConditional(n) for n in sizes],
        [state(spins) for spins in free],
        [state(spins)[0] for spins in clamped],
    )


def block_spins(colours: Ints, values: Ints) -> tuple[list[Ints], list[Ints]]:
    """The nodes of the free blocks and of the clamped ones. A block has one number of values."""
    kinds = np.unique(np.stack([colours, values], axis=1), axis=0)
    blocks = [np.flatnonzero((colours == c) & (values == count)) for c, count in kinds]
    free: list[Ints] = [spins for spins in blocks if colours[spins[0]] != CLAMPED]
    return free, [spins for spins in blocks if colours[spins[0]] == CLAMPED]
