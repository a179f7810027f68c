"""PLN's rules as chains. Arguments are strengths: `a` is a base rate, `ab` the link A→B."""

from pln_thrml.arrays import Real
from pln_thrml.rules.chains import Chain, Transition, against, along


def modus_ponens(a: Real, ab: Real, background: Real) -> Chain:
    """P(B), where P(B | ¬A) is the background rate."""
    return Chain("A", a, False, (Transition("B", ab, background),))


def deduction(a: Real, b: Real, c: Real, ab: Real, bc: Real) -> Chain:
    """P(C | A) on A–B–C."""
    return Chain("A", a, True, (along("A", "B", a, b, ab), along("B", "C", b, c, bc)))


def abduction(a: Real, b: Real, c: Real, ac: Real, bc: Real) -> Chain:
    """P(B | A) on A–C–B."""
    return Chain("A", a, True, (along("A", "C", a, c, ac), against("B", "C", b, c, bc)))


def induction(a: Real, b: Real, c: Real, ca: Real, cb: Real) -> Chain:
    """P(B | A) on A–C–B."""
    return Chain("A", a, True, (against("C", "A", c, a, ca), along("C", "B", c, b, cb)))


def inversion(a: Real, b: Real, ab: Real) -> Chain:
    """P(A | B)."""
    return Chain("B", b, True, (against("A", "B", a, b, ab),))
