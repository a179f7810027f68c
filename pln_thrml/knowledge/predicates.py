"""What `(Evaluation PREDICATE ARGUMENTS)` follows from, apart from rules.

It follows from a predicate that implies its own or inherits from it. And what holds of a concept
holds of whatever inherits from that, as the one argument or as one in a `(List …)`.
"""

from collections.abc import Iterator

from pln_thrml.knowledge.connectives import SUBJECT_LINKS, atoms_of
from pln_thrml.knowledge.grounding import Clause
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import is_connective
from pln_thrml.knowledge.terms import Expression, Term, is_form, is_ground, is_variable

_BETWEEN_PREDICATES = ("Implication", "Inheritance")
_LEADS_TO = "thrml-leads-to"
"""`(thrml-leads-to P Q)` holds if a link leads from the predicate P to Q."""
_NARROWS_TO = "thrml-narrows-to"
"""`(thrml-narrows-to A B)` holds if the arguments B inherit from A, in one place."""


def by_predicate(knowledge: Knowledge, term: Expression) -> Iterator[tuple[Expression, Term]]:
    """Each link into the predicate or its negation, with its antecedent said of the arguments."""
    _, predicate, arguments = term
    for end in predicate, ("Not", predicate):
        for link in knowledge.incoming.get(end, ()):
            if link[0] in _BETWEEN_PREDICATES:
                yield link, said_of(link[1], arguments)


def said_of(predicate: Term, arguments: Term) -> Term:
    """The evaluation of a predicate, or of each in a formula of them."""
    if is_connective(predicate) or is_form(predicate, "Not", 1):
        return predicate[0], *[said_of(part, arguments) for part in predicate[1:]]
    return "Evaluation", predicate, arguments


def by_argument(knowledge: Knowledge, term: Expression) -> Iterator[tuple[Expression, Term]]:
    """Each link from an argument to a concept, with the evaluation that `term` inherits by it."""
    _, predicate, arguments = term
    for place, argument in places(arguments):
        for link in knowledge.outgoing.get(argument, ()):
            if link[0] in SUBJECT_LINKS:
                yield link, ("Evaluation", predicate, replaced(arguments, place, link[2]))


def places(arguments: Term) -> list[tuple[int, Term]]:
    """The arguments as a whole, at place 0, and then each member of their list."""
    members = arguments[1:] if type(arguments) is tuple else ()
    return list(enumerate([arguments, *members]))


def replaced(arguments: Term, place: int, argument: Term) -> Term:
    if place and type(arguments) is tuple:
        return *arguments[:place], argument, *arguments[place + 1 :]
    return argument


def evaluation_candidates(knowledge: Knowledge, pattern: Term) -> Iterator[Clause]:
    """Clauses for the evaluations that may follow in these ways and match a pattern."""
    if is_form(pattern, "Evaluation", 2) and knowledge.incoming:
        yield from _from_other_evaluations(knowledge, pattern)
    elif is_form(pattern, _LEADS_TO, 2):
        for link in knowledge.outgoing.get(pattern[1], ()):
            if link[0] in _BETWEEN_PREDICATES:
                yield from (Clause((_LEADS_TO, link[1], end)) for end in atoms_of(link[2]))
    elif is_form(pattern, _NARROWS_TO, 2):
        for place, concept in places(wider := pattern[1]):
            for link in knowledge.incoming.get(concept, ()):
                if link[0] in SUBJECT_LINKS:
                    yield Clause((_NARROWS_TO, wider, replaced(wider, place, link[1])))


def is_step(goal: Term) -> bool:
    """Whether a goal is one that `evaluation_candidates` made, and so holds once it is ground."""
    return is_form(goal, _LEADS_TO, 2) or is_form(goal, _NARROWS_TO, 2)


def _from_other_evaluations(knowledge: Knowledge, pattern: Expression) -> Iterator[Clause]:
    _, predicate, arguments = pattern
    for _, premise in *by_predicate(knowledge, pattern), *by_argument(knowledge, pattern):
        yield Clause(pattern, (premise,))
    if not is_ground(predicate):
        premise = "Evaluation", "$wider", arguments
        yield Clause(pattern, (premise, (_LEADS_TO, "$wider", predicate)))
    for place, argument in places(arguments):
        if is_variable(argument) or (place and not is_ground(argument)):
            premise = "Evaluation", predicate, replaced(arguments, place, "$wider")
            yield Clause(pattern, (premise, (_NARROWS_TO, "$wider", argument)))
