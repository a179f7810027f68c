"""Choosing what computes the probabilities of a model, and to what standard error."""

from collections.abc import Sequence
from dataclasses import replace

from pln_thrml.conclusion import sample
from pln_thrml.errors import LimitError
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.mechanisms import Mechanism
from pln_thrml.sampling import Estimate, Request, backend
from pln_thrml.sampling.moments import Estimator
from pln_thrml.settings import QUERY_TOLERANCE, Settings

FIT_SHARE = 0.5
ANSWER_SHARE = 0.7
"""Of the tolerance, if a fit had to be sampled. The two errors together are then within it."""


def tolerance_of(settings: Settings) -> float:
    return settings.tolerance or QUERY_TOLERANCE


def sampling_of(settings: Settings) -> tuple[int, float, bool]:
    """All that a sampled fit depends on."""
    return settings.seed, tolerance_of(settings), settings.backend == "exact"


def exactly(
    graph: FactorGraph, nodes: Sequence[int], values: Sequence[int], tolerance: float
) -> Estimate:
    return backend("exact")(graph, Request(nodes, tolerance, 0, values))


def estimator(settings: Settings, mechanisms: Sequence[Mechanism] = ()) -> Estimator:
    """The chosen back end, or a simulation if some part of the model is too large for a table."""

    def estimate(
        graph: FactorGraph, nodes: Sequence[int], values: Sequence[int], tolerance: float
    ) -> Estimate:
        if not mechanisms:
            return sample(graph, nodes, replace(settings, tolerance=None), tolerance, values)
        if settings.backend not in ("auto", "gibbs"):
            raise LimitError(
                f"{mechanisms[0].description} is too large for the tables that the"
                f" {settings.backend} back end needs; use the auto back end, which simulates it"
            )
        from pln_thrml.sampling.simulation import simulate

        return simulate(graph, mechanisms, Request(nodes, tolerance, settings.seed, values))

    return estimate


def on_the_cpu(settings: Settings) -> Settings:
    """For fitting and for confidence, which are exact wherever that is affordable."""
    return settings if settings.backend in ("auto", "exact") else replace(settings, backend="auto")
