"""The rules under the names of the PLN-THRML library, with each number as its own argument."""

import math
from typing import Any, TypeAlias, Unpack

import numpy as np

from pln_thrml import truth
from pln_thrml.arrays import Real
from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import PLNError
from pln_thrml.rules import calls as rules
from pln_thrml.rules.premises import check_premises, check_probability
from pln_thrml.settings import Keywords

Pair: TypeAlias = tuple[Real, Real]
Described: TypeAlias = tuple[Real, Real, dict[str, Any]]


def _described(result: Conclusion) -> Described:
    pair = result.strength, result.confidence
    run = {"rounds": 1, "converged": True, "history": [pair]}  # a run that fails raises instead
    return *pair, run | {
        "stderr": result.stderr,
        "samples": result.samples,
        "method": result.method,
    }


def unified_modus_ponens(
    s_A: Real, c_A: Real, s_AB: Real, c_AB: Real, **settings: Unpack[Keywords]
) -> Described:
    """Sampled modus ponens, as `(s, c, metadata)`."""
    return _described(rules.modus_ponens((s_A, c_A), (s_AB, c_AB), **settings))


def unified_deduction(
    s_A: Real, c_A: Real, s_B: Real, c_B: Real, s_C: Real, c_C: Real,
    s_AB: Real, c_AB: Real, s_BC: Real, c_BC: Real, **settings: Unpack[Keywords],
) -> Described:  # fmt: skip
    """Sampled deduction, as `(s, c, metadata)`."""
    premises = (s_A, c_A), (s_B, c_B), (s_C, c_C), (s_AB, c_AB), (s_BC, c_BC)
    return _described(rules.deduction(*premises, **settings))


def unified_abduction(
    s_A: Real, c_A: Real, s_B: Real, c_B: Real,
    s_AC: Real, c_AC: Real, s_BC: Real, c_BC: Real, **settings: Unpack[Keywords],
) -> Described:  # fmt: skip
    """Sampled abduction, as `(s, c, metadata)`."""
    premises = (s_A, c_A), (s_B, c_B), (s_AC, c_AC), (s_BC, c_BC)
    return _described(rules.abduction(*premises, **settings))


def inversion_bayes(s_A: Real, c_A: Real, s_B: Real, c_B: Real, s_AB: Real, c_AB: Real) -> Pair:
    """B→A by Bayes' rule, without sampling."""
    result = rules.inversion((s_A, c_A), (s_B, c_B), (s_AB, c_AB), backend="exact")
    return result.strength, result.confidence


def inversion_pln(s_A: Real, c_A: Real, s_B: Real, c_B: Real, s_AB: Real, c_AB: Real) -> Pair:
    """B→A by upstream PLN's heuristic, which keeps the strength."""
    _, b, ab = check_premises([(s_A, c_A), (s_B, c_B), (s_AB, c_AB)], ["A", "B", "AB"])
    return ab.strength, truth.heuristic_inversion_confidence(b.confidence, ab.confidence)


def revision(s1: Real, c1: Real, s2: Real, c2: Real) -> Pair:
    """Two independent estimates, pooled by evidence weight."""
    result = rules.revise((s1, c1), (s2, c2))
    return result.strength, result.confidence


unified_inversion = inversion_bayes
unified_revision = revision


def c_modus_ponens(c_A: Real, c_AB: Real) -> Real:
    a, ab = check_premises([(1.0, c_A), (1.0, c_AB)], ["A", "AB"])
    return truth.modus_ponens_confidence(a.confidence, ab.confidence)


def c_deduction(s_AB: Real, c_AB: Real, s_BC: Real, c_BC: Real) -> Real:
    return truth.syllogism_confidence(*check_premises([(s_AB, c_AB), (s_BC, c_BC)], ["AB", "BC"]))


def c_abduction(s_AC: Real, c_AC: Real, s_BC: Real, c_BC: Real) -> Real:
    return truth.syllogism_confidence(*check_premises([(s_AC, c_AC), (s_BC, c_BC)], ["AC", "BC"]))


def c2w(c: Real) -> Real:
    """The evidence weight c/(1 − c), which is infinite at confidence 1."""
    confidence = check_probability(c, "the confidence", "c")
    return np.where(confidence == 1, math.inf, truth.weight_of(confidence))[()]


def w2c(w: Real) -> Real:
    """The confidence w/(w + 1)."""
    weight = np.asarray(w)
    if weight.dtype.kind not in "fiu" or not (weight >= 0).all():
        raise PLNError(f"the weight w is {w}; give a number, 0 or more")
    return truth.confidence_of(np.minimum(weight, truth.weight_of(1.0)))


def stv_to_beta_params(strength: Real, confidence: Real) -> Pair:
    """The Beta distribution with mean `strength` and w + 2 observations."""
    (value,) = check_premises([(strength, confidence)], ["the truth value"])
    return truth.beta_parameters(value)
