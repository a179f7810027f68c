"""Induction: a link that nothing else speaks of, from the subjects that are known at both ends.

With a and b the strengths of a subject's own links to the two ends, it counts as n = a·ca·cb cases.
The link has the strength Σ n·b / Σ n and the weight Σ n, so sure subjects count as one each.
"""

from pln_thrml.knowledge.connectives import SUBJECT_LINKS
from pln_thrml.knowledge.evidence import Belief, pool
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import Statement, is_link, opposite, split_negation
from pln_thrml.knowledge.terms import Term, is_ground, show
from pln_thrml.knowledge.unification import unify
from pln_thrml.truth import confidence_of

METHOD = "counting"

_KINDS = ("Inheritance", "Implication")


def induced(knowledge: Knowledge, link: Term) -> Belief | None:
    """For an `Inheritance` or an `Implication`; `None` if no subject counts."""
    if not is_link(link) or link[0] not in _KINDS:
        return None
    _, first, second = link
    cases = favourable = 0.0
    used: list[Statement] = []
    for subject in _subjects(knowledge, first):
        a, b = _known(knowledge, subject, first), _known(knowledge, subject, second)
        if a and b and (count := a.strength * a.confidence * b.confidence):
            cases += count
            favourable += count * b.strength
            used += [*a.statements, *b.statements]
    return Belief(favourable / cases, float(confidence_of(cases)), used) if cases else None


def inducible(knowledge: Knowledge, pattern: Term) -> set[Term]:
    """The matches of a link with one open end, in which the two ends share a subject."""
    if not is_link(pattern) or pattern[0] not in _KINDS:
        return set()
    kind, first, second = pattern
    if is_ground(first) == is_ground(second):
        return set()
    known = first if is_ground(first) else second
    others = {
        split_negation(link[2])[0]
        for subject in _subjects(knowledge, known)
        for link in knowledge.outgoing[subject]
        if link[0] in SUBJECT_LINKS
    }
    links = [(kind, first, end) if known is first else (kind, end, second) for end in others]
    return {link for link in links if link[1] != link[2] and unify(pattern, link, {})}


def _subjects(knowledge: Knowledge, concept: Term) -> list[Term]:
    links = [*knowledge.incoming.get(concept, ()), *knowledge.incoming.get(opposite(concept), ())]
    subjects = {link[1] for link in links if link[0] in SUBJECT_LINKS}
    return sorted([term for term in subjects if _is_individual(knowledge, term)], key=show)


def _is_individual(knowledge: Knowledge, term: Term) -> bool:
    """A concept that has members or a base rate is no single case."""
    if any(link[0] == "Member" for link in knowledge.outgoing[term]):
        return True
    return term not in knowledge.incoming and term not in knowledge.base_rates


def _known(knowledge: Knowledge, subject: Term, concept: Term) -> Belief | None:
    """What a subject's own links say of its being in a concept."""
    found = []
    for kind in SUBJECT_LINKS:
        found += knowledge.about((kind, subject, concept))
        for denial in knowledge.about((kind, subject, opposite(concept))):
            affirmed = (kind, subject, concept), 1 - denial.strength, denial.confidence, denial.ids
            found.append(Statement(*affirmed, denial.source, denial.line))
    return pool(found) if found else None
