"""How many matches of a pattern are true."""

import math
from collections.abc import Sequence

from pln_thrml.joint.questions import conclusions
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.terms import Term
from pln_thrml.settings import Settings


def expected_count(
    knowledge: Knowledge, pattern: Term, given: Sequence[Term], settings: Settings
) -> float:
    """The sum of the strengths of the matches that evidence reaches, however they are related."""
    found = conclusions(knowledge, pattern, given, settings)
    return math.fsum(conclusion.strength for _, conclusion in found)
