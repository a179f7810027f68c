"""PLN's rules, on single premises or on arrays of them.

`A`, `B` and `C` are base rates, and `AB` is the link A→B. Every rule takes the settings as
keywords, and raises `ValueError` on a bad premise or setting.
"""

from typing import Unpack

from pln_thrml import truth
from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import PLNError
from pln_thrml.rules import formulas
from pln_thrml.rules.conflicts import Link
from pln_thrml.rules.premises import Premise, check_premises
from pln_thrml.rules.sampled import conclude
from pln_thrml.settings import DEFAULTS, Keywords
from pln_thrml.truth import TruthValue


def modus_ponens(A: Premise, AB: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """P(B), where P(B | not A) is the background rate."""
    settings = DEFAULTS.changed(keywords)
    a, ab = check_premises([A, AB], ["A", "AB"])
    chain = formulas.modus_ponens(a.strength, ab.strength, settings.background)
    confidence = truth.modus_ponens_confidence(a.confidence, ab.confidence)
    return conclude(chain, confidence, [], settings)


def deduction(
    A: Premise, B: Premise, C: Premise, AB: Premise, BC: Premise, **keywords: Unpack[Keywords]
) -> Conclusion:
    """P(C | A)."""
    a, b, c, ab, bc = check_premises([A, B, C, AB, BC], ["A", "B", "C", "AB", "BC"])
    chain = formulas.deduction(a.strength, b.strength, c.strength, ab.strength, bc.strength)
    links = [_link("AB", a, b, ab), _link("BC", b, c, bc)]
    return conclude(chain, truth.syllogism_confidence(ab, bc), links, DEFAULTS.changed(keywords))


def abduction(
    A: Premise,
    B: Premise,
    *others: Premise,
    C: Premise | None = None,
    AC: Premise | None = None,
    BC: Premise | None = None,
    **keywords: Unpack[Keywords],
) -> Conclusion:
    """P(B | A), from `abduction(A, B, C, AC, BC)`. Without `C`, that follows from B and BC."""
    settings = DEFAULTS.changed(keywords)
    named = {"C": C, "AC": AC, "BC": BC}
    missing = [name for name, premise in named.items() if premise is None]
    if C is None and len(others) < len(missing):
        missing.remove("C")
    if len(others) != len(missing):
        raise PLNError("abduction got other premises than its own; give A B C AC BC, or A B AC BC")
    named |= zip(missing, others, strict=True)

    if named["C"] is None:
        a, b, ac, bc = check_premises([A, B, named["AC"], named["BC"]], ["A", "B", "AC", "BC"])
        s_c = formulas.modus_ponens(b.strength, bc.strength, settings.background).strength()
        chain = formulas.abduction(a.strength, b.strength, s_c, ac.strength, bc.strength)
        # That base rate is assumed, so only the conclusion can contradict the stated ones.
        links = [Link(("A", "B", "AC", "BC"), a.strength, b.strength, chain.strength())]
    else:
        a, b, c, ac, bc = check_premises([A, B, *named.values()], ["A", "B", *named])
        chain = formulas.abduction(a.strength, b.strength, c.strength, ac.strength, bc.strength)
        links = [_link("AC", a, c, ac), _link("BC", b, c, bc)]
    return conclude(chain, truth.syllogism_confidence(ac, bc), links, settings)


def induction(
    A: Premise, B: Premise, C: Premise, CA: Premise, CB: Premise, **keywords: Unpack[Keywords]
) -> Conclusion:
    """P(B | A)."""
    a, b, c, ca, cb = check_premises([A, B, C, CA, CB], ["A", "B", "C", "CA", "CB"])
    chain = formulas.induction(a.strength, b.strength, c.strength, ca.strength, cb.strength)
    links = [_link("CA", c, a, ca), _link("CB", c, b, cb)]
    return conclude(chain, truth.syllogism_confidence(ca, cb), links, DEFAULTS.changed(keywords))


def inversion(A: Premise, B: Premise, AB: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """P(A | B), by Bayes' rule."""
    a, b, ab = check_premises([A, B, AB], ["A", "B", "AB"])
    chain = formulas.inversion(a.strength, b.strength, ab.strength)
    confidences = a.confidence, b.confidence, ab.confidence
    confidence = truth.inversion_confidence(chain.strength(), *confidences)
    return conclude(chain, confidence, [_link("AB", a, b, ab)], DEFAULTS.changed(keywords))


def revise(X: Premise, Y: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """Two independent estimates of one statement, pooled by evidence weight."""
    DEFAULTS.changed(keywords)
    return Conclusion(*truth.revise(*check_premises([X, Y], ["X", "Y"])))


def negate(X: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """The truth of not X."""
    DEFAULTS.changed(keywords)
    return Conclusion(*truth.negate(*check_premises([X], ["X"])))


def _link(name: str, x: TruthValue, y: TruthValue, xy: TruthValue) -> Link:
    """The letters of a link's name are those of its base rates."""
    return Link((*name, name), x.strength, y.strength, xy.strength)
