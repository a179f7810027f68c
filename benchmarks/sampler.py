"""Updates and effective samples a second, on models too wide to solve."""

from collections.abc import Iterator

import dimod
import jax
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from thrml import BlockGibbsSpec, FactorSamplingProgram, SamplingSchedule, sample_states

from benchmarks.graphs import Ising, grid, hubs, mixed_grid
from benchmarks.measure import Figure, digits, faster, once, warm
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.network import NO_ELIMINATION, eliminate_to_network, plan_network
from pln_thrml.sampling.block_gibbs import graph_chains
from pln_thrml.sampling.convergence import Chains
from pln_thrml.sampling.export import export
from pln_thrml.sampling.gibbs import COLLAPSED, is_loose
from pln_thrml.sampling.shards import chain_count
from pln_thrml.sampling.spin_gibbs import spin_chains
from pln_thrml.sampling.starts import random_starts
from pln_thrml.sampling.stock import StockChains
from pln_thrml.sampling.tree_gibbs import tree_chains


def figures(options: object) -> Iterator[Figure]:
    for name, model, target in [("100×100 grid", grid(100), 10), ("hub graph", hubs(10_000), 400)]:
        graph = model.graph()
        ours, stock = _an_update(_own_chains(graph), graph), _best_stock(graph)
        yield faster(f"Gibbs updates, {name}", ours, "stock thrml", stock, target, _rate)
        yield faster("The same", ours, "dwave-samplers, one thread", _dwave(model), 20, _rate)
        rng = np.random.default_rng(0)
        blocks = graph_chains(graph, random_starts(graph, rng, chain_count()), [], rng)
        work = "The same by our thrml program, as on a chip or an accelerator"
        yield faster(work, _an_update(blocks, graph), "stock thrml", stock, unit=_rate)
    graph = mixed_grid(100)
    work = "Gibbs updates, grid of spins and three-valued nodes"
    ours = _an_update(_own_chains(graph), graph, 30)
    yield faster(work, ours, "stock thrml", _best_stock(graph), 3, _rate)

    for name, spread in ("weak", 0.2), ("strong", 0.8):
        graph, rng = grid(100, spread).graph(), np.random.default_rng(0)
        ours = _per_effective_sample(_own_chains(graph))
        stock = _per_effective_sample(StockChains(graph, random_starts(graph, rng, 64), rng))
        work = f"Effective samples, grid with {name} couplings"
        yield faster(work, ours, "stock thrml", stock, unit=lambda s: f"{digits(1 / s)}/s")


def _rate(seconds_an_update: float) -> str:
    return f"{digits(1e-6 / seconds_an_update)} million/s"


def _own_chains(graph: FactorGraph) -> Chains:
    """Those that the `gibbs` back end tries first."""
    network = eliminate_to_network(graph, plan_network(graph.structure, NO_ELIMINATION))
    kernel, rng = spin_chains, np.random.default_rng(0)
    if not is_loose(network.core_tables):
        network = eliminate_to_network(graph, plan_network(graph.structure, COLLAPSED))
        kernel = tree_chains
    return kernel(network, random_starts(graph, rng, chain_count()), [], rng)[0]


def _an_update(chains: Chains, graph: FactorGraph, sweeps: int = 250) -> float:
    return warm(lambda: chains.advance(sweeps)) / (sweeps * chain_count() * graph.size)


def _per_effective_sample(chains: Chains, sweeps: int = 1000) -> float:
    """Of the spin at the slowest percentile, from the variance of the chains' means."""
    chains.advance(sweeps)
    counts = []
    seconds = once(lambda: counts.append(chains.advance(sweeps)))
    means = counts[0] / sweeps
    p = means.mean(axis=1)
    return seconds * np.percentile(means.var(axis=1, ddof=1) / (p * (1 - p)), 99) / means.shape[1]


def _best_stock(graph: FactorGraph) -> float:
    model = export(graph, 256)
    spec = BlockGibbsSpec(model.free_blocks, model.clamped_blocks)
    program = FactorSamplingProgram(spec, model.samplers, model.factors, [])
    degree = np.bincount(np.concatenate([group.nodes.ravel() for group in graph.factors])).max()

    def seconds_an_update(chains: int) -> float:
        sweeps = max(50_000 // (chains * degree), 2)

        @jax.jit
        @jax.vmap
        def run(key: jax.Array, free: list[jax.Array]) -> list[jax.Array]:
            schedule = SamplingSchedule(sweeps, 1, 1)
            return sample_states(key, program, schedule, free, [], model.free_blocks)

        keys = jax.random.split(jax.random.key(0), chains)
        free = [state[:chains] for state in model.free_states]
        return warm(lambda: jax.block_until_ready(run(keys, free))) / (sweeps * chains * graph.size)

    return min(map(seconds_an_update, [16, 64, 256]))


def _dwave(model: Ising, sweeps: int = 4000) -> float:
    problem = dimod.BQM.from_numpy_vectors(
        -model.biases, (*model.edges.T, -model.couplings), 0, "SPIN"
    )
    schedule = {"beta_schedule_type": "custom", "beta_schedule": np.ones(sweeps)}
    sample = SimulatedAnnealingSampler().sample
    seconds = warm(lambda: sample(problem, proposal_acceptance_criteria="Gibbs", **schedule))
    return seconds / (sweeps * len(model.biases))
