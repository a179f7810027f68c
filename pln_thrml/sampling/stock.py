"""The `stock` back end: the exported graph, run by thrml's own conditionals and random numbers.

Its chains start dispersed. Updating one node at a time, they cannot cross a certain link. Where
that stops them on a narrow graph, they start again from exact draws, and the method says so.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from thrml import BlockGibbsSpec, FactorSamplingProgram, sample_blocks

from pln_thrml.arrays import Ints
from pln_thrml.errors import ConvergenceError
from pln_thrml.graph import FactorGraph, spin_terms
from pln_thrml.graph.colouring import colour
from pln_thrml.graph.factor_graph import Structure
from pln_thrml.graph.ising import structure_of
from pln_thrml.graph.network import Network
from pln_thrml.sampling.convergence import Budget, outcomes_of, run_to_tolerance
from pln_thrml.sampling.export import block_spins, build_model
from pln_thrml.sampling.interface import BUDGET, BUDGETED_CHAINS, Estimate, Request
from pln_thrml.sampling.kernels import outside_any_trace
from pln_thrml.sampling.reporting import as_reported
from pln_thrml.sampling.starts import dispersed_starts, exact_starts, narrow_network

_BUDGET = BUDGET // 16
_MOST_SWEEPS = 2**15
_PATIENCE = 256  # where exact draws can take over
_SWEEPS_FROM_A_DRAW = 2
_STATES_AT_ONCE = 2**22


def estimate(graph: FactorGraph, request: Request) -> Estimate:
    with outside_any_trace():
        members = [_estimate(graph.member(index), request) for index in range(graph.batch)]
    return as_reported(Estimate.concatenate(members), graph, request)


def _estimate(graph: FactorGraph, request: Request) -> Estimate:
    needed = request.independent_samples(graph.size * _SWEEPS_FROM_A_DRAW, _BUDGET)
    # With the seed alone, all calls would share their random numbers, and so their errors.
    tables = [group.log_tables.astype(np.float32).view(np.uint32) for group in graph.factors]
    rng = np.random.default_rng([request.seed, *[int(table.sum()) for table in tables]])
    network = narrow_network(graph)
    sweeps = _BUDGET // (graph.size * BUDGETED_CHAINS)
    sweeps = min(sweeps, max(_MOST_SWEEPS, 16 * needed // BUDGETED_CHAINS))
    chains = StockChains(graph, dispersed_starts(graph, rng, BUDGETED_CHAINS), rng)
    try:
        budget = Budget(sweeps, _PATIENCE if network else sweeps)
        return run_to_tolerance(chains, graph, request, budget, "stock")
    except ConvergenceError:
        if network is None:
            raise
    return _from_exact_draws(graph, network, needed, request, rng)


def _from_exact_draws(
    graph: FactorGraph, network: Network, needed: int, request: Request, rng: np.random.Generator
) -> Estimate:
    """Such chains need not mix, so each gives one independent sample."""
    rounds = -(-needed * graph.size // _STATES_AT_ONCE)
    width = -(-needed // rounds)
    counts = np.zeros(len(request.spins), int)
    nodes, values = request.outcomes()
    for _ in range(rounds):
        chains = StockChains(graph, exact_starts(network, rng, width), rng)
        chains.advance(_SWEEPS_FROM_A_DRAW)
        counts += (chains.states()[nodes] == values[:, None]).sum(axis=1)
    samples = rounds * width
    return Estimate.of_independent(counts / samples, samples, "stock-from-exact-draws")


class StockChains:
    """Markov chains of a stock `FactorSamplingProgram`, side by side under `vmap`."""

    def __init__(self, graph: FactorGraph, starts: Ints, rng: np.random.Generator) -> None:
        terms = [term for term in spin_terms(graph) if len(term.nodes)]
        self._sweep = _compile(structure_of(terms, graph.size, graph.clamped))
        self._weights = [term.weights[0] for term in terms]
        self._states = starts.astype(np.uint8)
        self._rng = rng

    def advance(self, sweeps: int) -> Ints:
        key = jax.random.key(self._rng.integers(2**31))
        self._states, counts = self._sweep(key, self._weights, self._states, sweeps)
        return np.asarray(counts)

    def states(self) -> Ints:
        return np.asarray(self._states)


@lru_cache(maxsize=16)
def _compile(structure: Structure) -> Callable[..., Any]:
    """The program is built while tracing, so that new weights compile nothing."""
    scopes = [group.nodes for group in structure.scopes()]
    blocks = block_spins(colour(structure.size, scopes, structure.clamped), structure.values)
    spins, values = outcomes_of(structure.values).T

    @jax.jit
    def run(key: jax.Array, weights: list[jax.Array], states: jax.Array, sweeps: int) -> Any:
        model = build_model(scopes, weights, structure.values, blocks, states)
        spec = BlockGibbsSpec(model.free_blocks, model.clamped_blocks)
        program = FactorSamplingProgram(spec, model.samplers, model.factors, [])

        def whole(free: list[jax.Array]) -> jax.Array:
            result = states
            for nodes, block in zip(blocks[0], free, strict=True):
                result = result.at[nodes].set(block.T.astype(np.uint8))
            return result

        def sweep_chain(key: jax.Array, free: list[jax.Array]) -> Any:
            return sample_blocks(key, free, model.clamped_states, program, [None] * len(free))[0]

        def sweep(index: jax.Array, carry: Any) -> Any:
            free, counts = carry
            keys = jax.random.split(jax.random.fold_in(key, index), states.shape[1])
            free = jax.vmap(sweep_chain)(keys, free)
            return free, counts + (whole(free)[spins] == values[:, None])

        counts = jnp.zeros((len(spins), states.shape[1]), np.int32)
        free, counts = jax.lax.fori_loop(0, sweeps, sweep, (model.free_states, counts))
        return whole(free), counts

    return run
