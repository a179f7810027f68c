"""Truth values, evidence weights, and the confidence formulas. All in closed form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pln_thrml.arrays import Real, ratio


@dataclass(frozen=True)
class TruthValue:
    """A strength and a confidence, or two arrays of them. It unpacks as that pair."""

    strength: Real
    confidence: Real

    def __iter__(self) -> Iterator[Real]:
        yield self.strength
        yield self.confidence


def weight_of(confidence: Real) -> Real:
    """The evidence weight w = c/(1 − c).

    Confidence 1 has a weight that is finite, yet outweighs any other beyond rounding.
    """
    return ratio(confidence, 1.0 - confidence)


def confidence_of(weight: Real) -> Real:
    """The confidence c = w/(w + 1)."""
    return weight / (weight + 1.0)


def revise(x: TruthValue, y: TruthValue) -> TruthValue:
    """Pool independent evidence: the mean by weight, or the plain mean if neither has any."""
    weight_x, weight_y = weight_of(x.confidence), weight_of(y.confidence)
    share = ratio(weight_x, weight_x + weight_y, undefined=0.5)
    strength = share * x.strength + (1.0 - share) * y.strength
    return TruthValue(strength, confidence_of(weight_x + weight_y))


def negate(x: TruthValue) -> TruthValue:
    return TruthValue(1.0 - x.strength, x.confidence)


def modus_ponens_confidence(c_a: Real, c_ab: Real) -> Real:
    return c_a * c_ab


def syllogism_confidence(first: TruthValue, second: TruthValue) -> Real:
    """For deduction, induction and abduction over two links."""
    return first.strength * second.strength * first.confidence * second.confidence


def inversion_confidence(s_ba: Real, c_a: Real, c_b: Real, c_ab: Real) -> Real:
    return confidence_of(s_ba * weight_of(np.minimum(np.minimum(c_a, c_b), c_ab)))


def heuristic_inversion_confidence(c_b: Real, c_ab: Real) -> Real:
    """Upstream PLN's confidence in B→A."""
    return 0.6 * c_b * c_ab
