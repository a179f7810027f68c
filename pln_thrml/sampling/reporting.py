"""Turning the frequencies that a sampler counted into the probabilities that it reports."""

import math
from dataclasses import replace

from pln_thrml.graph import FactorGraph
from pln_thrml.graph.support import possible_values
from pln_thrml.sampling.interface import Estimate, Request

_MOST_UNSEEN = 1e-6
_SPARE_DIGITS = 3


def as_reported(counted: Estimate, graph: FactorGraph, request: Request) -> Estimate:
    """With no digits of pure noise, and exactly 0 or 1 only where the graph forces that.

    An outcome that was never seen is given less than one sample's worth of probability.
    """
    digits = _SPARE_DIGITS - math.floor(math.log10(request.tolerance))
    probability = counted.probability.round(digits)
    if probability.min(initial=0.5) > 0 and probability.max(initial=0.5) < 1:
        return replace(counted, probability=probability)
    nodes, values = request.outcomes()
    possible = possible_values(graph)
    can_hold = possible[:, nodes, values]
    can_fail = possible.sum(axis=2)[:, nodes] > can_hold
    unseen = min(0.5 / counted.samples, _MOST_UNSEEN)
    probability = probability.clip(unseen * can_hold, 1 - unseen * can_fail)
    return replace(counted, probability=probability, stderr=counted.stderr * (can_hold & can_fail))
