"""Back ends that estimate the marginals of a factor graph. Nothing here knows about PLN."""

from functools import cache
from importlib import import_module

from pln_thrml.sampling.interface import Backend, Estimate, Request

BACKENDS = ("gibbs", "stock", "exact")

__all__ = ["BACKENDS", "Backend", "Estimate", "Request", "backend"]


@cache
def backend(name: str) -> Backend:
    """The back end of that name. It is imported on demand, since JAX takes a second to load."""
    estimate: Backend = import_module(f"pln_thrml.sampling.{name}").estimate
    return estimate
