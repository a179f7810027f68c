"""The `stock` back end: the exported graph, run by thrml's own conditionals and random numbers."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from thrml import BlockGibbsSpec, FactorSamplingProgram, sample_blocks

from pln_thrml.arrays import Ints
from pln_thrml.graph import FactorGraph, Factors, spin_terms
from pln_thrml.graph.colouring import colour
from pln_thrml.graph.factor_graph import Structure
from pln_thrml.graph.network import Network, eliminate_to_network, plan_network
from pln_thrml.sampling.convergence import dispersed_starts, outcomes_of, run_to_tolerance
from pln_thrml.sampling.export import block_spins, build_model
from pln_thrml.sampling.interface import BUDGET, BUDGETED_CHAINS, NARROW, Estimate, Request

_BUDGET = BUDGET // 16
_SWEEPS_FROM_A_DRAW = 2
_STATES_AT_ONCE = 2**22


def estimate(graph: FactorGraph, request: Request) -> Estimate:
    plan = plan_network(graph.structure, NARROW)
    network = None if plan.core else eliminate_to_network(graph, plan)
    estimates = []
    for index in range(graph.batch):
        member = graph.member(index)
        tables = [group.log_tables.astype(np.float32).view(np.uint32) for group in member.factors]
        rng = np.random.default_rng([request.seed, *[int(table.sum()) for table in tables]])
        if network is None:
            sweeps = _BUDGET // (member.size * BUDGETED_CHAINS)
            chains = StockChains(member, dispersed_starts(member, rng, BUDGETED_CHAINS), rng)
            estimates.append(run_to_tolerance(chains, member, request, sweeps))
        else:
            estimates.append(_from_draws(member, network, index, request, rng))
    return Estimate.concatenate(estimates)


def _from_draws(
    graph: FactorGraph, network: Network, index: int, request: Request, rng: np.random.Generator
) -> Estimate:
    """Chains that start from exact draws need not mix, so each gives one independent sample."""
    needed = request.independent_samples(graph.size * _SWEEPS_FROM_A_DRAW, _BUDGET)
    rounds = -(-needed * graph.size // _STATES_AT_ONCE)
    width = -(-needed // rounds)
    counts = np.zeros((1, len(request.spins)), int)
    spins, values = request.outcomes()
    for _ in range(rounds):
        chains = StockChains(graph, network.draw(index, width, rng), rng)
        chains.advance(_SWEEPS_FROM_A_DRAW)
        counts += (chains.states()[spins] == values[:, None]).sum(axis=1)
    return Estimate.from_counts(counts, rounds * width)


class StockChains:
    """Markov chains of a stock `FactorSamplingProgram`, side by side under `vmap`."""

    def __init__(self, graph: FactorGraph, starts: Ints, rng: np.random.Generator) -> None:
        terms = [term for term in spin_terms(graph) if len(term.nodes)]
        layout = [Factors(term.nodes, np.empty(0), values=term.shape) for term in terms]
        self._sweep = _compile(FactorGraph(graph.size, layout, graph.clamped).structure)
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
