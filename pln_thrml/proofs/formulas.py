"""Upstream PLN's truth functions, as steps along a chain.

Lower-case single letters are base rates, which may be missing. Then P(Y | ¬X) is the background
rate, the two ends of a similarity are taken to be equally common, and no link can be crossed
backwards: that all ravens are birds says nothing of how many birds are ravens.
"""

from collections.abc import Sequence
from typing import TypeAlias

from pln_thrml import truth
from pln_thrml.arrays import clip, ratio
from pln_thrml.proofs.derived import GIVEN, Derived
from pln_thrml.rules import chains
from pln_thrml.rules.chains import Transition

_ROUNDING = 1e-9
_NO_CONCLUSION = Derived(1.0, 0.0)

Rate: TypeAlias = truth.HasTruth | None


def _along(x: Rate, y: Rate, xy: float, background: float) -> Transition:
    if x and y:
        return chains.along("X", "Y", x.strength, y.strength, xy)
    return Transition("Y", xy, background)


def is_consistent(x: Rate, y: Rate, xy: float) -> bool:
    """Whether P(X ∧ Y) lies within the bounds that the base rates set."""
    if not (x and y):
        return True
    least, both = x.strength + y.strength - 1, x.strength * xy
    return bool(x.strength > 0 and least - _ROUNDING <= both <= y.strength + _ROUNDING)


def either(x: float, y: float) -> float:
    return x + y - x * y


def modus_ponens(background: float, x: Derived, xy: Derived) -> Derived:
    return x.then(Transition("Y", xy.strength, background), truth.syllogism_confidence(x, xy))


def symmetric_modus_ponens(x: Derived, xy: Derived) -> Derived:
    confidence = x.confidence * xy.confidence * either(x.strength, xy.strength)
    return x.then(Transition("Y", xy.strength, 0.2 * (1 + xy.strength)), confidence)


def deduction(background: float, a: Rate, b: Rate, c: Rate, ab: Derived, bc: Derived) -> Derived:
    if not (is_consistent(a, b, ab.strength) and is_consistent(b, c, bc.strength)):
        return _NO_CONCLUSION
    return ab.then(_along(b, c, bc.strength, background), truth.syllogism_confidence(ab, bc))


def induction(background: float, a: Rate, b: Rate, c: Rate, ba: Derived, bc: Derived) -> Derived:
    ab = inversion(b, a, ba)
    weight = bc.strength * bc.confidence * ba.confidence if ab.confidence else 0.0
    return ab.then(_along(b, c, bc.strength, background), truth.confidence_of(weight))


def abduction(a: Rate, b: Rate, c: Rate, ab: Derived, cb: Derived) -> Derived:
    if not (b and c):
        return _NO_CONCLUSION
    step = chains.against("X", "Y", c.strength, b.strength, cb.strength)
    return ab.then(step, truth.confidence_of(ab.strength * ab.confidence * cb.confidence))


def inversion(a: Rate, b: Rate, ab: Derived) -> Derived:
    """B→A by Bayes' rule."""
    if not (a and b and b.strength):
        return _NO_CONCLUSION
    step = chains.against("X", "Y", a.strength, b.strength, ab.strength)
    return GIVEN.then(step, truth.heuristic_inversion_confidence(b.confidence, ab.confidence))


def heuristic_inversion(b: Derived, ab: Derived) -> Derived:
    return ab._replace(confidence=truth.heuristic_inversion_confidence(b.confidence, ab.confidence))


def implication_of_similarity(a: Rate, b: Rate, ab: Derived) -> Derived:
    """P(B | A) from P(both | either)."""
    both = chains.both_of_similarity(1.0, _odds(b, a), ab.strength)
    return GIVEN.then(Transition("Y", both, 0.0), ab.confidence)


def transitive_similarity(
    background: float, a: Rate, b: Rate, c: Rate, ab: Derived, bc: Derived
) -> Derived:
    """P(C | A) on A–B–C, turned back into P(both | either)."""
    first = implication_of_similarity(a, b, ab)
    step = _along(b, c, chains.both_of_similarity(1.0, _odds(c, b), bc.strength), background)
    ac = first.then(step, first.confidence * bc.confidence * either(ab.strength, bc.strength))

    def similarity(c_given_a: float) -> float:
        return float(clip(ratio(c_given_a, 1.0 + _odds(c, a) - c_given_a)))

    return Derived(similarity(ac.strength), ac.confidence, (ac,), combine=similarity)


def _odds(x: Rate, y: Rate) -> float:
    return float(ratio(x.strength, y.strength, 1.0)) if x and y else 1.0


def negation(x: Derived) -> Derived:
    if x.step:
        return x.then(Transition("not", 0.0, 1.0), x.confidence)
    return Derived(1 - x.strength, x.confidence, (x,), combine=lambda strength: 1 - strength)


def conjunction(x: Derived, y: Derived) -> Derived:
    return x.then(Transition("and", y.strength, 0.0), x.confidence * y.confidence)


def disjunction(x: Derived, y: Derived) -> Derived:
    return x.then(Transition("or", 1.0, y.strength), x.confidence * y.confidence)


def revision(*parts: Derived, votes: Sequence[float] = ()) -> Derived:
    """The mean by weight of evidence, unless `votes` give other weights."""
    confidences = [*map(truth.confidence_of, votes)] or [part.confidence for part in parts]

    def mean(*strengths: float) -> float:
        return float(truth.revise(*map(truth.TruthValue, strengths, confidences)).strength)

    strength = mean(*[part.strength for part in parts])
    return Derived(strength, truth.revise(*parts).confidence, parts, combine=mean)
