"""Rules whose consequent is a variable, such as (says $who $p) → $p.

Such a rule may conclude anything, so its instances are found from its antecedent, all at once.
"""

from collections.abc import Iterable

from pln_thrml.knowledge.connectives import atoms_of
from pln_thrml.knowledge.knowledge import unnested
from pln_thrml.knowledge.terms import Term, is_form


def concluded_by(said: Term) -> Iterable[Term]:
    """The propositions on which a consequent acts."""
    return atoms_of(detached(said)[1])


def detached(said: Term) -> tuple[tuple[Term, ...], Term]:
    """An implication that is said adds its antecedents to the rule's own."""
    if not is_form(said, "Implication", 2):
        return (), said
    conditions, innermost, is_affirmed = unnested(said)
    _, last, consequent = innermost
    return (*conditions, last), consequent if is_affirmed else ("Not", consequent)
