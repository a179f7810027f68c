"""The `gibbs` back end: updates as large a block of nodes at once as the graph allows."""

import numpy as np

from pln_thrml.graph import FactorGraph
from pln_thrml.graph.network import eliminate_to_network, plan_network
from pln_thrml.graph.ordering import Width
from pln_thrml.sampling import forward
from pln_thrml.sampling.convergence import Chains, dispersed_starts, run_to_tolerance
from pln_thrml.sampling.interface import BUDGET, BUDGETED_CHAINS, NARROW, Estimate, Request
from pln_thrml.sampling.spin_gibbs import spin_chains
from pln_thrml.sampling.tree_gibbs import tree_chains

COLLAPSED = Width(neighbours=6, entries=2**22)
"""Summing out the nodes of a wide graph that have this few neighbours removes most stiffness."""
_WEAK = 1.0  # as an Ising coupling
_UPDATES_A_READ = 16


def estimate(graph: FactorGraph, request: Request) -> Estimate:
    for width in NARROW, COLLAPSED:
        if not (plan := plan_network(graph.structure, width)).core:
            return forward.estimate(eliminate_to_network(graph, plan), request)
    members = [graph.member(index) for index in range(graph.batch)]
    return Estimate.concatenate([_estimate_wide(member, request) for member in members])


def _estimate_wide(graph: FactorGraph, request: Request) -> Estimate:
    chains, cost = markov_chains(graph, np.random.default_rng(request.seed))
    return run_to_tolerance(chains, graph, request, BUDGET // (cost * BUDGETED_CHAINS))


def markov_chains(graph: FactorGraph, rng: np.random.Generator) -> tuple[Chains, int]:
    """Chains on a wide graph from dispersed starts, and what a sweep costs in spin updates."""
    starts = dispersed_starts(graph, rng)
    if _is_weakly_coupled(graph):
        return spin_chains(graph, starts, rng), graph.size
    network = eliminate_to_network(graph, plan_network(graph.structure, COLLAPSED))
    chains, reads = tree_chains(network, starts, rng)
    return chains, graph.size + _UPDATES_A_READ * reads


def _is_weakly_coupled(graph: FactorGraph) -> bool:
    """Then single spins mix about as well as trees, and an update is far cheaper."""
    for group in graph.factors:
        if group.shape not in [(2,), (2, 2)] or np.isneginf(group.log_tables).any():
            return False
        if group.arity == 2 and np.abs(group.log_tables @ [1, -1, -1, 1]).max() > 4 * _WEAK:
            return False
    return True
