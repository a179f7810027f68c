"""The `gibbs` back end: always from samples, by the cheapest sampler whose chains converge.

With nothing observed, independent forward draws serve. Otherwise Markov chains update single spins,
then whole trees, and if they stay stuck in different modes, tempering weighs those modes.
"""

from contextlib import suppress
from typing import NamedTuple

import jax
import numpy as np

from pln_thrml.arrays import Ints
from pln_thrml.errors import ConvergenceError, ImpossibleError
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.graph.network import NO_ELIMINATION, Network, eliminate_to_network, plan_network
from pln_thrml.graph.ordering import Width
from pln_thrml.graph.support import possible_values
from pln_thrml.sampling import forward
from pln_thrml.sampling.convergence import Budget, Chains, run_to_tolerance
from pln_thrml.sampling.interface import BUDGET, BUDGETED_CHAINS, Estimate, Request
from pln_thrml.sampling.kernels import outside_any_trace
from pln_thrml.sampling.reference import fitted_tree
from pln_thrml.sampling.reporting import as_reported
from pln_thrml.sampling.shards import chain_count
from pln_thrml.sampling.spin_gibbs import spin_chains
from pln_thrml.sampling.starts import dispersed_starts, hubs
from pln_thrml.sampling.tempering import tempered_chains
from pln_thrml.sampling.tree_gibbs import finite_core, tree_chains

COLLAPSED = Width(neighbours=9, entries=2**22)
"""Summing out the nodes that have this few neighbours removes most stiffness."""
_LOOSE_ARITY = 4
_LOOSE_ODDS = 6.0  # the log odds ratio between two spins of one table
_LEAST_COST = 64  # updates: a sweep of the smallest graph takes as long as these


def estimate(graph: FactorGraph, request: Request) -> Estimate:
    rng = np.random.default_rng(request.seed)
    with outside_any_trace():
        members = [_estimate(graph.member(index), request, rng) for index in range(graph.batch)]
    return as_reported(Estimate.concatenate(members), graph, request)


def _estimate(graph: FactorGraph, request: Request, rng: np.random.Generator) -> Estimate:
    network = _network(graph, NO_ELIMINATION)
    if not network.plan.core:
        return forward.estimate(network, request, rng, "forward")
    request.independent_samples(graph.size, BUDGET)  # no chain does better, so refuse now
    if not possible_values(graph).any(axis=2).all():
        raise ImpossibleError("what is given has probability 0; clamp fewer nodes")
    job = _Job(graph, request, dispersed_starts(graph, rng, chain_count()), hubs(graph), rng)

    if is_loose(network.core_tables):
        with suppress(ConvergenceError):
            return job.run(*job.by_spins(network), patience=64)
    collapsed = _network(graph, COLLAPSED)
    if not collapsed.plan.core:
        with suppress(ConvergenceError):
            return job.run(*job.by_trees(network), patience=64)
        return forward.estimate(collapsed, request, rng, "exact-draws")
    chains, cost = job.by_trees(collapsed)
    with suppress(ConvergenceError):
        return job.run(chains, cost, patience=256)
    return job.run(*job.by_tempering(collapsed, chains), patience=BUDGET, method="tempering")


class _Job(NamedTuple):
    """One graph, and the ways to run chains on it. Each also gives the updates a sweep is worth."""

    graph: FactorGraph
    request: Request
    starts: Ints
    hubs: Ints
    rng: np.random.Generator

    def by_spins(self, network: Network) -> tuple[Chains, int]:
        if is_accelerated() and self.graph.values.max() == 2:
            from pln_thrml.sampling.block_gibbs import graph_chains  # which imports thrml

            return graph_chains(self.graph, self.starts, self.hubs, self.rng), self.graph.size
        return spin_chains(network, self.starts, self.hubs, self.rng)

    def by_trees(self, network: Network) -> tuple[Chains, int]:
        return tree_chains(network, self.starts, self.hubs, self.rng)

    def by_tempering(self, network: Network, stuck: Chains) -> tuple[Chains, int]:
        states = stuck.states()
        reference = fitted_tree(finite_core(network), network.plan.values, states)
        return tempered_chains(network, reference, states, BUDGET // BUDGETED_CHAINS, self.rng)

    def run(self, chains: Chains, cost: int, patience: int, method: str = "gibbs") -> Estimate:
        budget = Budget(BUDGET // (max(cost, _LEAST_COST) * BUDGETED_CHAINS), patience)
        return run_to_tolerance(chains, self.graph, self.request, budget, method)


def is_accelerated() -> bool:
    """Our own kernels visit one node at a time, which only suits a CPU."""
    return jax.default_backend() != "cpu"


def is_loose(tables: list[Table]) -> bool:
    """Whether these join a few spins loosely. Then single spins mix nearly as well as trees."""
    for group in Factors.gather(tables):
        if group.arity > _LOOSE_ARITY or max(group.shape) > 2:
            return False
        logs = group.log_tables.reshape(-1, *group.shape)
        if np.isneginf(logs).any():
            return False
        for first, second in zip(*np.triu_indices(group.arity, 1), strict=True):
            if np.abs(np.diff(np.diff(logs, axis=first + 1), axis=second + 1)).max() > _LOOSE_ODDS:
                return False
    return True


def _network(graph: FactorGraph, width: Width) -> Network:
    return eliminate_to_network(graph, plan_network(graph.structure, width))
