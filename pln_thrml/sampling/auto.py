"""The `auto` back end: exact where elimination is affordable, and sampled elsewhere."""

from pln_thrml.errors import ConvergenceError
from pln_thrml.graph import FactorGraph
from pln_thrml.sampling import exact
from pln_thrml.sampling.interface import Estimate, Request


def estimate(graph: FactorGraph, request: Request) -> Estimate:
    question = graph.structure, frozenset(request.spins), exact.WIDTH
    if elimination := exact.plan_elimination(*question, is_thorough=False):
        return exact.solve(graph, request, elimination)

    from pln_thrml.sampling import gibbs  # on demand, since JAX takes a second to load

    try:
        return gibbs.estimate(graph, request)
    except ConvergenceError:
        if elimination := exact.plan_elimination(*question, is_thorough=True):
            return exact.solve(graph, request, elimination)
        raise
