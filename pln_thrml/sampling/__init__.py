"""Back ends that estimate the marginals of a factor graph. Nothing here knows about PLN.

`auto` chooses between `exact` and `gibbs`, and `gibbs` among our samplers. `paths`, `block_gibbs`
and `stock` are the samplers that thrml runs.
"""

from functools import cache
from importlib import import_module

from pln_thrml.errors import PLNError
from pln_thrml.graph import FactorGraph
from pln_thrml.sampling.interface import Backend, Estimate, Request

_MODULES = {
    "auto": "pln_thrml.sampling.auto",
    "gibbs": "pln_thrml.sampling.gibbs",
    "stock": "pln_thrml.sampling.stock",
    "exact": "pln_thrml.sampling.exact",
    "tsu": "pln_thrml.chip.backend",
}
BACKENDS = tuple(_MODULES)

__all__ = ["BACKENDS", "Backend", "Estimate", "Request", "backend"]


@cache
def backend(name: str) -> Backend:
    """The back end of that name. It is imported on demand, since JAX takes a second to load."""
    if name not in BACKENDS:
        raise PLNError(f"backend is {name}; choose one of {', '.join(BACKENDS)}")
    unchecked: Backend = import_module(_MODULES[name]).estimate

    def estimate(graph: FactorGraph, request: Request) -> Estimate:
        request.check(graph)
        return unchecked(graph, request)

    return estimate
