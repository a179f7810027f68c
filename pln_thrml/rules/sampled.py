"""The strengths of chains, from thrml's Gibbs sweeps or from the back end that is asked for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pln_thrml.arrays import Real
from pln_thrml.conclusion import Conclusion, request_for
from pln_thrml.errors import ImpossibleError
from pln_thrml.graph import FactorGraph
from pln_thrml.rules.chains import Chain, compile_chains, ising_weights
from pln_thrml.rules.conflicts import Link, coherence
from pln_thrml.rules.premises import at
from pln_thrml.sampling import Estimate, Request, backend
from pln_thrml.sampling.reporting import as_reported
from pln_thrml.settings import RULE_TOLERANCE, Settings


def sample_chains(
    chains: Sequence[Chain], settings: Settings, shape: tuple[int, ...] = ()
) -> tuple[FactorGraph, Estimate]:
    """One graph that holds the chains, and the probability of the last spin of each.

    A single chain may be a batch, whose numbers are arrays of `shape`.
    """
    graph, lasts = compile_chains(chains, shape)
    request = request_for(lasts, settings, RULE_TOLERANCE)
    if settings.backend in ("auto", "gibbs"):
        return graph, as_reported(_swept_by_thrml(graph, request), graph, request)
    return graph, backend(settings.backend)(graph, request)


def _swept_by_thrml(graph: FactorGraph, request: Request) -> Estimate:
    """Chains of one length share a thrml program."""
    from pln_thrml.sampling import paths  # on demand, since JAX takes a second to load

    biases, couplings = ising_weights(graph)
    if len(request.spins) == 1:
        return paths.estimate(biases, couplings[:, :-1], 0 in graph.clamped, request)
    alike: dict[tuple[int, bool], list[int]] = {}
    first = 0
    for last in request.spins:
        alike.setdefault((last + 1 - first, first in graph.clamped), []).append(first)
        first = last + 1
    parts = []
    for (length, given), firsts in alike.items():
        spins = np.add.outer(firsts, range(length))
        parts.append(paths.estimate(biases[0, spins], couplings[0, spins[:, :-1]], given, request))
    places = np.argsort(np.concatenate(list(alike.values())))
    found = Estimate.concatenate(parts).members(places)
    return replace(found, probability=found.probability.T, stderr=found.stderr.T)


def conclude(
    chain: Chain, confidence: Real, links: Sequence[Link], settings: Settings
) -> Conclusion:
    """Sample a chain whose numbers are floats, or arrays of one shape.

    The confidence is lowered for each of `links` that cannot hold.
    """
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
    share, conflict = coherence(links)
    strength, confidence, stderr = (
        np.reshape(number, shape) if shape else np.asarray(number).item()
        for number in (estimate.probability, confidence * share, estimate.stderr)
    )
    return Conclusion(
        strength,
        confidence,
        stderr,
        estimate.samples,
        conflict,
        graph,
        chip_run=estimate.chip_run,
        method=estimate.method,
        coherence=share,
    )
