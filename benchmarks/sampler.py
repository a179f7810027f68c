"""Spin updates a second, on Ising models too wide to solve."""

from collections.abc import Iterator

import dimod
import jax
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from thrml import Block, SamplingSchedule, SpinNode, sample_states
from thrml.models import IsingEBM, IsingSamplingProgram

from benchmarks.graphs import Ising, grid, hubs
from benchmarks.measure import Figure, digits, faster, warm
from pln_thrml.graph import ising_graph
from pln_thrml.graph.colouring import colour
from pln_thrml.sampling.convergence import CHAINS, dispersed_starts
from pln_thrml.sampling.spin_gibbs import spin_chains


def figures(options: object) -> Iterator[Figure]:
    for name, model, target in [("100×100 grid", grid(100), 5), ("hub graph", hubs(10_000), 200)]:
        work, ours = f"Gibbs updates, {name}", _tuned(model)
        stock = min(_stock(model, chains) for chains in (16, 64, 256))
        yield faster(work, ours, "stock thrml", stock, target, _rate)
        yield faster("The same", ours, "dwave-samplers, one thread", _dwave(model), 20, _rate)


def _rate(seconds_an_update: float) -> str:
    return f"{digits(1e-6 / seconds_an_update)} million/s"


def _tuned(model: Ising, sweeps: int = 250) -> float:
    graph = ising_graph(model.biases, (model.edges, model.couplings))
    rng = np.random.default_rng(0)
    chains = spin_chains(graph, dispersed_starts(graph, rng), rng)
    return warm(lambda: chains.advance(sweeps)) / (sweeps * CHAINS * graph.size)


def _stock(model: Ising, chains: int) -> float:
    size = len(model.biases)
    nodes = [SpinNode() for _ in range(size)]
    edges = [(nodes[a], nodes[b]) for a, b in model.edges]
    weights = jax.numpy.asarray(model.biases), jax.numpy.asarray(model.couplings)
    colours = colour(size, [model.edges], [])
    blocks = [Block([nodes[i] for i in np.flatnonzero(colours == c)]) for c in np.unique(colours)]
    program = IsingSamplingProgram(IsingEBM(nodes, edges, *weights, jax.numpy.ones(())), blocks, [])
    sweeps = max(50_000 // (chains * np.bincount(model.edges.ravel()).max()), 2)

    @jax.jit
    @jax.vmap
    def run(key: jax.Array) -> list[jax.Array]:
        free = [jax.numpy.zeros(len(block), bool) for block in blocks]
        return sample_states(key, program, SamplingSchedule(sweeps, 1, 1), free, [], blocks)

    keys = jax.random.split(jax.random.key(0), chains)
    return warm(lambda: jax.block_until_ready(run(keys))) / (sweeps * chains * size)


def _dwave(model: Ising, sweeps: int = 4000) -> float:
    problem = dimod.BQM.from_numpy_vectors(
        -model.biases, (*model.edges.T, -model.couplings), 0, "SPIN"
    )
    schedule = {"beta_schedule_type": "custom", "beta_schedule": np.ones(sweeps)}
    sample = SimulatedAnnealingSampler().sample
    seconds = warm(lambda: sample(problem, proposal_acceptance_criteria="Gibbs", **schedule))
    return seconds / (sweeps * len(model.biases))
