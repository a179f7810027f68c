"""Array types, and arithmetic that serves one number and a batch alike."""

import numbers
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Real: TypeAlias = Any
"""A float, or an array of them for a batch. A union would burden every caller with a cast."""

MAX_VALUES = 255
"""Of one variable, whose state is a byte."""
MISSING = -1
"""In a table of codes, a cell that holds no value."""

_TINY = 1e-100


def ratio(numerator: Real, denominator: Real, undefined: Real = 0.0) -> Real:
    """Divide, giving `undefined` for 0/0 and a huge but finite number for x/0."""
    nudge = _TINY * (denominator == 0)
    return (numerator + nudge * undefined) / (denominator + nudge)


def clip(probability: Real) -> Real:
    """Move a probability into [0, 1]."""
    if isinstance(probability, float):  # proof search calls this in its inner loop
        return 0.0 if probability < 0.0 else 1.0 if probability > 1.0 else probability
    return np.clip(probability, 0.0, 1.0)


def log(probability: Real) -> Real:
    """The logarithm, with −∞ for 0 and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(probability)


def normalised(weights: Floats) -> Floats:
    """Scaled to sum to 1."""
    return weights / float(weights.sum())


def is_number(value: Any, least: float, most: float) -> bool:
    """Whether user input is one number in that range. A Boolean is not."""
    is_real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return is_real and bool(least <= value <= most)
