"""PLN's rules, on single premises or on arrays of them.

`A`, `B` and `C` are base rates, and `AB` is the link A→B. Every rule takes the settings `seed`,
`tolerance`, `background` and `backend` as keywords, and raises `ValueError` on bad input.
"""

from typing import Unpack

from pln_thrml import truth
from pln_thrml.conclusion import Conclusion
from pln_thrml.rules import formulas
from pln_thrml.rules.premises import Premise, check_premises
from pln_thrml.rules.sampled import conclude
from pln_thrml.settings import DEFAULTS, Keywords


def modus_ponens(*premises: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """`modus_ponens(A, AB)`: P(B), where P(B | not A) is the background rate."""
    settings = DEFAULTS.changed(keywords)
    a, ab = check_premises(premises, ["A", "AB"])
    chain = formulas.modus_ponens(a.strength, ab.strength, settings.background)
    return conclude(chain, truth.modus_ponens_confidence(a.confidence, ab.confidence), settings)


def deduction(*premises: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """`deduction(A, B, C, AB, BC)`: P(C | A)."""
    given = check_premises(premises, ["A", "B", "C", "AB", "BC"])
    chain = formulas.deduction(*[premise.strength for premise in given])
    return conclude(chain, truth.syllogism_confidence(*given[3:]), DEFAULTS.changed(keywords))


def abduction(*premises: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """`abduction(A, B, C, AC, BC)`: P(B | A). If `C` is left out, it follows from B and BC."""
    settings = DEFAULTS.changed(keywords)
    a, b, *c, ac, bc = check_premises(premises, ["A", "B", "C", "AC", "BC"], ["A", "B", "AC", "BC"])
    if c:
        s_c = c[0].strength
    else:
        s_c = formulas.modus_ponens(b.strength, bc.strength, settings.background).strength()
    chain = formulas.abduction(a.strength, b.strength, s_c, ac.strength, bc.strength)
    return conclude(chain, truth.syllogism_confidence(ac, bc), settings)


def induction(*premises: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """`induction(A, B, C, CA, CB)`: P(B | A)."""
    given = check_premises(premises, ["A", "B", "C", "CA", "CB"])
    chain = formulas.induction(*[premise.strength for premise in given])
    return conclude(chain, truth.syllogism_confidence(*given[3:]), DEFAULTS.changed(keywords))


def inversion(*premises: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """`inversion(A, B, AB)`: P(A | B), by Bayes' rule."""
    given = check_premises(premises, ["A", "B", "AB"])
    chain = formulas.inversion(*[premise.strength for premise in given])
    confidences = [premise.confidence for premise in given]
    confidence = truth.inversion_confidence(chain.strength(), *confidences)
    return conclude(chain, confidence, DEFAULTS.changed(keywords))


def revise(*premises: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """`revise(X, Y)`: two independent estimates of one statement, pooled by evidence weight."""
    DEFAULTS.changed(keywords)
    return Conclusion(*truth.revise(*check_premises(premises, ["X", "Y"])))


def negate(*premises: Premise, **keywords: Unpack[Keywords]) -> Conclusion:
    """`negate(X)`: the truth of not X."""
    DEFAULTS.changed(keywords)
    return Conclusion(*truth.negate(*check_premises(premises, ["X"])))
