"""Refusing a term that the knowledge never mentions, which is nearly always a slip."""

from collections.abc import Iterable

from pln_thrml.errors import UnmentionedError
from pln_thrml.joint.formulas import NOBODY, Variable, split_copy, variables_of
from pln_thrml.joint.reading import Reader
from pln_thrml.knowledge.arithmetic import is_number
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.terms import Term, brief, is_form, is_ground, show, subterms
from pln_thrml.knowledge.unification import Bindings, unify


class _Mentions:
    """Every part of every statement. This reads them all, so the indexes are tried first."""

    def __init__(self, knowledge: Knowledge) -> None:
        parts = {part for statement in knowledge for part in subterms(statement.term)}
        self.terms = {part for part in parts if is_ground(part)}
        self.patterns = [part for part in parts - self.terms if type(part) is tuple]


def check_mentioned(
    reader: Reader, variables: Iterable[Variable], introduced: Iterable[Term] | None
) -> None:
    """A rule's pattern mentions its instances over known names, or any if `introduced` is None."""
    known = None if introduced is None else {part for term in introduced for part in subterms(term)}
    for variable in variables:
        if (unknown := _unknown_part(reader, variable, known)) is not None:
            raise UnmentionedError(
                f"the knowledge never mentions {brief(unknown)}"
                + _suggestion(unknown, _mentions(reader.knowledge))
            )


def _mentions(knowledge: Knowledge) -> _Mentions:
    return knowledge.views.kept(_Mentions, lambda: _Mentions(knowledge))


def _unknown_part(reader: Reader, term: Term, introduced: set[Term] | None) -> Term | None:
    knowledge = reader.knowledge
    tables = knowledge.statements, knowledge.outgoing, knowledge.incoming
    if any(term in table for table in tables) or is_form(term, "OneOf", 1):
        return None
    subject, concept = split_copy(term)
    if subject is not NOBODY:
        is_new = introduced is None or subject in introduced
        parts = [concept, *([] if is_new else variables_of(reader.formula(subject)))]
    elif knowledge.base_rate(term) or term in _mentions(knowledge).terms:
        return None
    else:
        for pattern in _mentions(knowledge).patterns:
            bindings: Bindings = {}
            if unify(pattern, term, bindings):
                parts = (
                    []
                    if introduced is None
                    else sorted({*bindings.values()} - introduced, key=show)
                )
                break
        else:
            return term
    found = (_unknown_part(reader, part, introduced) for part in parts if not is_number(part))
    return next((part for part in found if part is not None), None)


def _suggestion(unknown: Term, mentions: _Mentions) -> str:
    from rapidfuzz import fuzz, process

    names = sorted(show(term) for term in mentions.terms if type(term) is type(unknown))
    nearest = process.extract(
        show(unknown), names, scorer=fuzz.ratio, processor=str.lower, limit=3, score_cutoff=50
    )
    return f"; did you mean {' or '.join(name for name, *_ in nearest)}?" if nearest else ""
