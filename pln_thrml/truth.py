"""Truth values, evidence weights, and the confidence formulas. All in closed form."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pln_thrml.arrays import Real, clip, ratio

LEAST_CONFIDENCE = 1e-150
"""A long chain of links is weak, but must not underflow to no evidence."""


class HasTruth(Protocol):
    @property
    def strength(self) -> Real: ...
    @property
    def confidence(self) -> Real: ...


@dataclass(frozen=True)
class TruthValue:
    """A strength and a confidence, or two arrays of them. It unpacks as that pair."""

    strength: Real
    confidence: Real

    def __iter__(self) -> Iterator[Real]:
        yield self.strength
        yield self.confidence

    def __str__(self) -> str:
        if np.ndim(self.strength):
            return repr(self)
        return f"(stv {self.strength:.4g} {self.confidence:.4g})"


def weight_of(confidence: Real) -> Real:
    """The evidence weight w = c/(1 − c).

    Confidence 1 has a weight that is finite, yet outweighs any other beyond rounding.
    """
    return ratio(confidence, 1.0 - confidence)


def confidence_of(weight: Real) -> Real:
    """The confidence c = w/(w + 1)."""
    return weight / (weight + 1.0)


def beta_parameters(value: HasTruth) -> tuple[Real, Real]:
    """The Beta distribution whose mean is the strength, with w + 2 observations."""
    count = weight_of(value.confidence) + 2.0
    return value.strength * count, (1.0 - value.strength) * count


def revise(*estimates: HasTruth) -> TruthValue:
    """Pool independent evidence: the mean by weight, or the plain mean if none has any."""
    weights = [weight_of(estimate.confidence) for estimate in estimates]
    total, even = sum(weights), 1 / len(estimates)
    shares = [ratio(w, total, even) * x.strength for w, x in zip(weights, estimates, strict=True)]
    return TruthValue(clip(sum(shares)), confidence_of(total))


def negate(x: TruthValue) -> TruthValue:
    return TruthValue(1.0 - x.strength, x.confidence)


def modus_ponens_confidence(c_a: Real, c_ab: Real) -> Real:
    return c_a * c_ab


def syllogism_confidence(first: HasTruth, second: HasTruth) -> Real:
    """For deduction, induction and abduction over two links."""
    return first.strength * second.strength * first.confidence * second.confidence


def inversion_confidence(s_ba: Real, c_a: Real, c_b: Real, c_ab: Real) -> Real:
    return confidence_of(s_ba * weight_of(np.minimum(np.minimum(c_a, c_b), c_ab)))


def heuristic_inversion_confidence(c_b: Real, c_ab: Real) -> Real:
    """Upstream PLN's confidence in B→A."""
    return 0.6 * c_b * c_ab
