"""The `gibbs` back end: updates as large a block of spins at once as the graph allows."""

import numpy as np

from pln_thrml.graph import FactorGraph
from pln_thrml.graph.network import direct, plan_network
from pln_thrml.sampling import forward
from pln_thrml.sampling.convergence import dispersed_starts, run_to_tolerance
from pln_thrml.sampling.interface import BUDGET, NARROW, Estimate, Request
from pln_thrml.sampling.spin_gibbs import spin_chains


def estimate(graph: FactorGraph, request: Request) -> Estimate:
    plan = plan_network(graph.structure, NARROW)
    if not plan.core:
        return forward.estimate(direct(graph, plan), request)
    members = [graph.member(index) for index in range(graph.batch)]
    return Estimate.concatenate([_estimate_wide(member, request) for member in members])


def _estimate_wide(graph: FactorGraph, request: Request) -> Estimate:
    rng = np.random.default_rng(request.seed)
    chains = spin_chains(graph, dispersed_starts(graph, rng), rng)
    return run_to_tolerance(chains, graph, request, BUDGET)
