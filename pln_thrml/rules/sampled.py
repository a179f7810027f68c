"""Sampling the strength of a chain."""

from collections.abc import Sequence

import numpy as np

from pln_thrml.arrays import Real
from pln_thrml.conclusion import Conclusion, sample
from pln_thrml.errors import ImpossibleError
from pln_thrml.graph import FactorGraph
from pln_thrml.rules.chains import Chain, compile_chains
from pln_thrml.rules.premises import at
from pln_thrml.sampling import Estimate
from pln_thrml.settings import Settings


def sample_chains(
    chains: Sequence[Chain], settings: Settings, shape: tuple[int, ...] = ()
) -> tuple[FactorGraph, Estimate]:
    """One graph that holds the chains, and the probability of the last spin of each."""
    graph, lasts = compile_chains(chains, shape)
    if settings.backend == "auto":
        settings = settings.changed({"backend": "gibbs"})
    return graph, sample(graph, lasts, settings)


def conclude(chain: Chain, confidence: Real, settings: Settings) -> Conclusion:
    """Sample the strength of a chain whose numbers are floats, or arrays of one shape."""
    shape = np.shape(chain.prior)
    if chain.given and not np.all(chain.prior):
        where = at(np.unravel_index(np.argmin(chain.prior), shape))
        raise ImpossibleError(
            f"the answer is conditional on {chain.first}{where}, whose strength is 0;"
            f" give {chain.first} a base rate above 0"
        )
    if 0 in shape:
        return Conclusion(np.empty(shape), np.empty(shape), np.empty(shape))
    graph, estimate = sample_chains([chain], settings, shape)
    contradictory = chain.contradictory()
    numbers = estimate.probability, confidence * (1.0 - contradictory), estimate.stderr
    strength, confidence, stderr = (
        np.reshape(number, shape) if shape else np.asarray(number).item() for number in numbers
    )
    conflict = chain.conflict() if np.any(contradictory) else ()
    return Conclusion(
        strength, confidence, stderr, estimate.samples, conflict, graph, chip_run=estimate.chip_run
    )
