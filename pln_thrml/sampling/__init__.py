"""Back ends that estimate the marginals of a factor graph. Nothing here knows about PLN."""

from functools import cache
from importlib import import_module

from pln_thrml.graph import FactorGraph
from pln_thrml.graph.network import plan_network
from pln_thrml.sampling.interface import NARROW, Backend, Estimate, Request

BACKENDS = ("auto", "gibbs", "stock", "exact", "tsu")

__all__ = ["BACKENDS", "Backend", "Estimate", "Request", "backend", "cheapest_estimate"]


@cache
def backend(name: str) -> Backend:
    """The back end of that name. It is imported on demand, since JAX takes a second to load."""
    module = "pln_thrml.chip.backend" if name == "tsu" else f"pln_thrml.sampling.{name}"
    estimate: Backend = import_module(module).estimate
    return estimate


def cheapest_estimate(graph: FactorGraph, request: Request) -> Estimate:
    """Exact on a narrow graph, and sampled on a wide one."""
    is_wide = plan_network(graph.structure, NARROW, keep_direction=False).core
    return backend("gibbs" if is_wide else "exact")(graph, request)
