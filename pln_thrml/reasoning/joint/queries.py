"""What a question means: a proposition, a conditional, or every match of a pattern."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from pln_thrml.arrays import ratio
from pln_thrml.compile.joint.binding import Binder
from pln_thrml.compile.joint.catalogue import SUBJECT_LINKS, Catalogue
from pln_thrml.compile.joint.formulas import variables_of
from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import PLNError
from pln_thrml.knowledge.evidence import in_order
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import SYMMETRIC, is_link, normalise, split_negation
from pln_thrml.knowledge.store import paused_collector
from pln_thrml.knowledge.terms import Term, brief, is_form, is_ground, is_variable, show
from pln_thrml.knowledge.unification import renamed, unify
from pln_thrml.progress import progress
from pln_thrml.reasoning.joint.answers import Answers
from pln_thrml.reasoning.joint.vocabulary import check_mentioned
from pln_thrml.settings import LEAST_TOLERANCE, QUERY_TOLERANCE, Settings

_MOST_ASKED_APART = 500


class Asked(NamedTuple):
    conclusion: Conclusion
    parts: list[Answers]
    """The models behind it. A similarity has one for each direction."""


def query(knowledge: Knowledge, term: Term, given: Sequence[Term], settings: Settings) -> Asked:
    for part in term, *given:
        if not is_ground(part):
            raise PLNError(f"{brief(part)} has an unbound variable; thrml-conclusions takes those")
    with paused_collector():
        return _ask(Catalogue.of(knowledge), normalise(term), _checked(given), settings)


def conclusions(
    knowledge: Knowledge,
    pattern: Term,
    given: Sequence[Term],
    settings: Settings,
    with_evidence: bool = False,
) -> list[tuple[Term, Conclusion]]:
    """Each match that evidence reaches, in the order of their names."""
    pattern, given = normalise(pattern), _checked(given)
    if is_ground(pattern):
        conclusion, parts = query(knowledge, pattern, given, settings)
        return [(pattern, conclusion)] if all(part.reached[0] for part in parts) else []
    with paused_collector():
        catalogue = Catalogue.of(knowledge)
        if is_form(pattern, "Implication", 2) and is_ground(pattern[1]):
            inner = conclusions(
                knowledge, pattern[2], [*given, pattern[1]], settings, with_evidence
            )
            return [
                ((*pattern[:2], term), found)
                for term, found in inner
                if term != pattern[1] and not (is_variable(pattern[2]) and is_link(term))
            ]
        if is_link(pattern) and pattern[0] not in SUBJECT_LINKS:
            terms = [
                term for term in knowledge.terms.candidates(pattern) if unify(pattern, term, {})
            ]
            return list(_ask_apart(catalogue, sorted(terms, key=show), given, settings))
        terms, answers = _compile_matches(catalogue, pattern, given, settings.background)
        reached = list(compress(terms, answers.reached))
        if answers.model.reduced and len(reached) <= _MOST_ASKED_APART:
            return list(_ask_apart(catalogue, reached, given, settings))
        found = compress(answers.conclusions(settings, with_evidence), answers.reached)
        return list(zip(reached, found, strict=True))


def _checked(given: Sequence[Term]) -> list[Term]:
    terms = [normalise(term) for term in given]
    for term in terms:
        if not is_ground(term) or is_form(split_negation(term)[0], "Implication", 2):
            raise PLNError(f"{brief(term)} cannot be given; give a proposition, or (Not …) of one")
    return terms


def _compile_matches(
    catalogue: Catalogue, pattern: Term, given: Sequence[Term], background: float
) -> tuple[list[Term], Answers]:
    """Such a model may hold all the knowledge, so the latest is kept until that changes."""
    views, key = catalogue.knowledge.views, (renamed(pattern), frozenset(given), background)
    if views.get(Answers, [None])[0] != key:
        binder = Binder(catalogue, [v for t in given for v in variables_of(catalogue.formula(t))])
        found = binder.everything() if is_variable(pattern) else binder.matches(pattern)
        terms = sorted(set(filter(is_ground, found)), key=show)
        questions = list(map(catalogue.formula, terms))
        views[Answers] = key, terms, Answers(catalogue, questions, given, background)
    return views[Answers][1], views[Answers][2]


def _ask_apart(
    catalogue: Catalogue, terms: Sequence[Term], given: list[Term], settings: Settings
) -> Iterator[tuple[Term, Conclusion]]:
    for term in progress(terms, doing="asking"):
        conclusion, parts = _ask(catalogue, term, given, settings)
        if all(part.reached[0] for part in parts):
            yield term, conclusion


def _ask(catalogue: Catalogue, term: Term, given: list[Term], settings: Settings) -> Asked:
    inner, positive = split_negation(term)
    is_conditional = is_link(inner) and inner[0] not in SUBJECT_LINKS
    if is_conditional and not positive:
        conclusion, parts = _ask(catalogue, inner, given, settings)
        return Asked(replace(conclusion, strength=1 - conclusion.strength), parts)
    if is_conditional and term[0] == "Implication":
        return _ask(catalogue, term[2], [*given, *_checked([term[1]])], settings)
    if (
        is_conditional
        and term[0] in SYMMETRIC
        and not catalogue.knowledge.rules.has_candidates(term)
    ):
        return _ask_similarity(catalogue, term, given, settings)
    formula = catalogue.formula(term)
    answers = Answers(catalogue, [formula], given, settings.background)
    if not answers.reached[0]:
        check_mentioned(catalogue, variables_of(formula), given)
    return Asked(answers.conclusions(settings)[0], [answers])


def _ask_similarity(
    catalogue: Catalogue, term: Term, given: list[Term], settings: Settings
) -> Asked:
    """P(both | either) = 1/(1/P(B | A) + 1/P(A | B) − 1)."""
    kind = "Implication" if term[0] == "Equivalence" else "Inheritance"
    finer = replace(
        settings, tolerance=max((settings.tolerance or QUERY_TOLERANCE) / 1.5, LEAST_TOLERANCE)
    )
    (x, first), (y, second) = (
        _ask(catalogue, (kind, a, b), given, finer) for a, b in [term[1:], term[:0:-1]]
    )
    both = x.strength * y.strength
    conclusion = replace(
        x,
        strength=ratio(both, x.strength + y.strength - both),
        confidence=min(x.confidence, y.confidence),
        stderr=math.hypot(x.stderr, y.stderr),
        evidence=in_order(x.evidence + y.evidence),
    )
    return Asked(conclusion, first + second)
