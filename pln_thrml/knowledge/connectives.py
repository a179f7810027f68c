"""The propositions inside a term that is built with `And`, `Or` and `Not`."""

from collections.abc import Iterator
from typing import TypeGuard

from pln_thrml.knowledge.guards import is_comparison
from pln_thrml.knowledge.quantifiers import is_closed_exists, opened
from pln_thrml.knowledge.statements import is_connective, is_link, split_negation
from pln_thrml.knowledge.terms import Expression, Term, is_form

SUBJECT_LINKS = ("Inheritance", "Member")


def is_about_subject(term: Term) -> TypeGuard[Expression]:
    """Whether a term says that a subject belongs to a concept."""
    return is_link(term) and term[0] in SUBJECT_LINKS


def is_literal(term: Term) -> bool:
    """Whether a term is a proposition or its negation, and holds no link."""
    if type(term) is not tuple:
        return True
    inner, _ = split_negation(term)
    return not (is_connective(inner) or is_link(inner) or is_closed_exists(inner))


def spelled_out(term: Term) -> Term:
    """`term` with its connectives outermost, and with `Inheritance` for `Member`.

    So `(Member Tom (Not dog))` becomes `(Not (Inheritance Tom dog))`.
    """
    if _is_compound(term):
        return term[0], *map(spelled_out, term[1:])
    if not is_about_subject(term):
        return term
    _, subject, concept = term
    if _is_compound(concept):
        return concept[0], *[spelled_out(("Inheritance", subject, part)) for part in concept[1:]]
    return "Inheritance", subject, concept


def with_inner_negations(term: Term, positive: bool = True) -> Term:
    """A spelled-out term, or its negation, with `Not` only around propositions."""
    inner, is_affirmed = split_negation(term)
    positive = positive == is_affirmed
    if not is_connective(inner):
        return inner if positive else ("Not", inner)
    kind = "And" if (inner[0] == "And") == positive else "Or"
    parts: list[Term] = []
    for part in [with_inner_negations(child, positive) for child in inner[1:]]:
        parts += part[1:] if is_connective(part) and part[0] == kind else [part]
    return kind, *parts


def affirms(term: Term) -> bool:
    """Whether a term with inner negations holds anything that can bind a variable."""
    if is_connective(term):
        return any(map(affirms, term[1:]))
    return not (is_form(term, "Not", 1) or is_comparison(term))


def atoms_of(term: Term) -> list[Term]:
    """Each proposition of a term once, as `spelled_out` writes it."""
    if type(term) is not tuple:
        return [term]
    return list(dict.fromkeys(_atoms(spelled_out(term))))


def conjuncts_of(term: Term) -> Expression:
    """The parts of an `And`, or else the term alone."""
    return term[1:] if is_connective(term) and term[0] == "And" else (term,)


def _atoms(term: Term) -> Iterator[Term]:
    if _is_compound(term):
        for part in term[1:]:
            yield from _atoms(part)
    elif is_closed_exists(term):
        yield from _atoms(spelled_out(opened(term)))
    else:
        yield term


def _is_compound(term: Term) -> TypeGuard[Expression]:
    return is_connective(term) or is_form(term, "Not", 1)
