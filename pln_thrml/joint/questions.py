"""What a question means: a proposition, a conditional, or every match of a pattern."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from pln_thrml.arrays import ratio
from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import ImpossibleError, PLNError
from pln_thrml.joint.answers import Answers
from pln_thrml.joint.formulas import (
    ALWAYS,
    NEVER,
    NOBODY,
    Formula,
    Variable,
    split_copy,
    variables_of,
)
from pln_thrml.joint.ground import causes_of, scope_for
from pln_thrml.joint.methods import tolerance_of
from pln_thrml.joint.outline import Outline
from pln_thrml.joint.reading import Reader
from pln_thrml.joint.scope import Scope
from pln_thrml.joint.vocabulary import check_mentioned
from pln_thrml.knowledge import induction
from pln_thrml.knowledge.asking import as_question, directions, is_whole_rule, stated_rule
from pln_thrml.knowledge.connectives import is_about_subject, spelled_out
from pln_thrml.knowledge.evidence import in_order
from pln_thrml.knowledge.guarding import Guards
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.quantifiers import as_written, has_exists
from pln_thrml.knowledge.statements import SYMMETRIC, Statement, is_link, split_negation
from pln_thrml.knowledge.store import paused_collector
from pln_thrml.knowledge.terms import (
    Expression,
    Term,
    brief,
    is_form,
    is_ground,
    is_variable,
    show,
)
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify
from pln_thrml.progress import progress
from pln_thrml.settings import LEAST_TOLERANCE, Settings


class Asked(NamedTuple):
    conclusion: Conclusion
    parts: list[Answers]
    """The models behind it. A similarity has one for each direction."""
    stated: Sequence[Statement] = ()
    """The statements behind an answer that needs no model."""

    @property
    def is_reached(self) -> bool:
        if self.stated or not self.parts:
            return bool(self.conclusion.confidence)
        return all(part.reached[0] for part in self.parts)


class _Matches(NamedTuple):
    pattern: Term
    scope: Scope
    causes: list[Variable]
    terms: list[Term]
    formulas: list[Formula]


def query(knowledge: Knowledge, term: Term, given: Sequence[Term], settings: Settings) -> Asked:
    question = as_question(term)
    if not is_ground(question) and not given and (belief := stated_rule(knowledge, term)):
        return Asked(Conclusion.of(belief), [], belief.statements)
    if is_whole_rule(question):
        raise PLNError(
            f"{brief(term)} is a rule, which can only be read back as it is stated, with no givens;"
            " ask about one instance of it"
        )
    for part in term, *given:
        if not is_ground(as_question(part)):
            raise PLNError(f"{brief(part)} has an unbound variable; thrml-conclusions takes those")
    with paused_collector():
        return _ask(knowledge, question, _checked(knowledge, given), settings)


def conclusions(
    knowledge: Knowledge,
    pattern: Term,
    given: Sequence[Term],
    settings: Settings,
    with_evidence: bool = False,
) -> list[tuple[Term, Conclusion]]:
    """Each match that evidence reaches, in the order of their names."""
    written, pattern, given = pattern, as_question(pattern), _checked(knowledge, given)
    is_rule = is_whole_rule(pattern) and not knowledge.terms.has_candidates(pattern)
    if is_rule or is_ground(pattern):
        asked = query(knowledge, written, given, settings)
        return [(as_written(pattern), asked.conclusion)] if asked.is_reached else []
    with paused_collector():
        if is_form(pattern, "Implication", 2) and is_ground(pattern[1]):
            antecedent, consequent = map(as_written, pattern[1:])
            inner = conclusions(
                knowledge, consequent, [*given, antecedent], settings, with_evidence
            )
            return [
                (("Implication", antecedent, term), found)
                for term, found in inner
                if term != pattern[1] and not (is_variable(pattern[2]) and is_link(term))
            ]
        if is_link(pattern) and not is_about_subject(pattern):
            stated = [t for t in knowledge.terms.candidates(pattern) if unify(pattern, t, {})]
            return list(_ask_apart(knowledge, sorted(stated, key=show), given, settings))
        Guards.of(knowledge).check_inputs(pattern)
        *_, terms, formulas = _matches(knowledge, pattern, given)
        answers = Answers(knowledge, formulas, given, settings)
        found = zip(terms, formulas, answers.conclusions(with_evidence), strict=True)
        reached = [
            (term, _settled(True, term, settings) if formula == ALWAYS else conclusion)
            for term, formula, conclusion in compress(found, answers.reached)
        ]
        if has_exists(pattern):
            reached = [(as_written(term), conclusion) for term, conclusion in reached]
        if unreached := induction.inducible(knowledge, pattern) - dict(reached).keys():
            reached += _ask_apart(knowledge, list(unreached), given, settings)
            reached.sort(key=lambda match: show(match[0]))
        return reached


def _witnessed(knowledge: Knowledge, term: Term, given: Sequence[Term]) -> Term:
    if not has_exists(term):
        return term
    with scope_for(knowledge, list(map(Reader.of(knowledge).formula, given))) as scope:
        return scope.binder.witnessed(term)


def _checked(knowledge: Knowledge, given: Sequence[Term]) -> list[Term]:
    terms = [as_question(term) for term in given]
    for term in terms:
        if not is_ground(term) or is_form(split_negation(term)[0], "Implication", 2):
            raise PLNError(f"{brief(term)} cannot be given; give a proposition, or (Not …) of one")
    formula, witnessed = Reader.of(knowledge).formula, [_witnessed(knowledge, t, []) for t in terms]
    for term, spelled in zip(terms, witnessed, strict=True):
        if formula(spelled) == NEVER:
            raise ImpossibleError(f"{brief(as_written(term))} cannot be given, as it never holds")
    return witnessed


def _matches(knowledge: Knowledge, pattern: Term, given: Sequence[Term]) -> _Matches:
    """These may be all that the knowledge names, so the latest are kept until that changes."""
    reader, pattern = Reader.of(knowledge), renamed(pattern)
    givens = list(map(reader.formula, given))
    with scope_for(knowledge, givens) as scope:
        causes: list[Variable] = []
        if knowledge.concluding.terms and knowledge.has_base_rates:
            # A base rate with variables reaches causes of the givens that nothing else names.
            causes = causes_of(scope, [v for formula in givens for v in variables_of(formula)])
        kept: _Matches | None = knowledge.views.get(_Matches)
        if not kept or kept[:3] != (pattern, scope, causes):
            found = [term for variable in causes for term in reader.terms(variable).values()]
            if is_variable(pattern):
                found += _everything(scope)
            else:
                found = list(
                    _spelled_as(pattern, found + scope.binder.matches(spelled_out(pattern)))
                )
            if is_about_subject(pattern):
                found += _spelled_as(pattern, _by_usual_rates(scope, pattern))
            terms = sorted(set(filter(is_ground, found)), key=show)
            spelled = map(scope.binder.witnessed, terms) if has_exists(pattern) else terms
            formulas = list(map(reader.formula, spelled))
            kept = knowledge.views[_Matches] = _Matches(pattern, scope, causes, terms, formulas)
    return kept


def _spelled_as(pattern: Term, terms: Iterable[Term]) -> Iterator[Term]:
    """Those of some spelled-out terms that match, in the pattern's own spelling."""
    spelled = spelled_out(pattern)
    for term in filter(is_ground, terms):
        if unify(spelled, term, bindings := Bindings()):
            yield substitute(pattern, bindings)


def _by_usual_rates(scope: Scope, pattern: Expression) -> Iterator[Term]:
    """A concept with a usual rate has it in every copy, though nothing there leads to it."""
    reader, (_, subject, concept) = scope.reader, pattern
    if scope.copies.has_usual_rates:
        named = variables_of(reader.formula(concept)) if is_ground(concept) else reader.variables()
        rated = [v for v in named if split_copy(v)[0] is NOBODY and scope.copies.has_usual_rate(v)]
        for name in [subject] if is_ground(subject) else Outline.of(scope.knowledge).subjects:
            for term in [term for v in rated for term in reader.terms(v).values() if term != name]:
                yield "Inheritance", name, term


def _everything(scope: Scope) -> list[Term]:
    """What a bare variable matches. Most of it needs no binding, so it skips the grounder."""
    reader, knowledge = scope.reader, scope.knowledge
    named = [*reader.variables(), *scope.given]
    found = [term for variable in named for term in reader.terms(variable).values()]
    patterns = [atom for _, atom in (*knowledge.concluding.terms, *knowledge.formulas.terms)]
    patterns += [
        term for term in knowledge.base_rates if not is_ground(term) and not is_variable(term)
    ]
    patterns += [("Is", name, "$value#") for name in knowledge.one_ofs if not is_ground(name)]
    patterns += [("Inheritance", "$x", "$concept"), ("Evaluation", "$predicate", "$arguments")]
    for pattern in dict.fromkeys(map(renamed, patterns)):
        found += [pattern] if is_ground(pattern) else scope.binder.matches(spelled_out(pattern))
    return [term for term in found if not is_link(term) or term[0] == "Inheritance"]


def _ask_apart(
    knowledge: Knowledge, terms: Sequence[Term], given: list[Term], settings: Settings
) -> Iterator[tuple[Term, Conclusion]]:
    for term in progress(terms, doing="asking"):
        if (asked := _ask(knowledge, term, given, settings)).is_reached:
            yield term, asked.conclusion


def _ask(knowledge: Knowledge, term: Term, given: list[Term], settings: Settings) -> Asked:
    """The model's answer, or else what the subjects at both ends of a link say."""
    asked = _ask_model(knowledge, term, given, settings)
    if asked.is_reached or given:
        return asked
    if not (belief := induction.induced(knowledge, term)):
        return asked
    return Asked(Conclusion.of(belief, induction.METHOD), [], belief.statements)


def _ask_model(knowledge: Knowledge, term: Term, given: list[Term], settings: Settings) -> Asked:
    if both_ways := directions(term):
        halves = [_ask(knowledge, link, given, settings) for link in both_ways]
        return _joined(Conclusion.weakest([half.conclusion for half in halves]), halves)
    inner, positive = split_negation(term)
    if is_link(inner) and not is_about_subject(inner):
        if not positive:
            conclusion, parts, stated = _ask(knowledge, inner, given, settings)
            return Asked(replace(conclusion, strength=1 - conclusion.strength), parts, stated)
        if inner[0] == "Implication":
            supposed = _checked(knowledge, [as_written(inner[1])])
            return _ask(knowledge, inner[2], [*given, *supposed], settings)
        if inner[0] in SYMMETRIC and not knowledge.rules.has_candidates(inner):
            return _ask_similarity(knowledge, inner, given, settings)
    reader = Reader.of(knowledge)
    formula = reader.formula(_witnessed(knowledge, term, given))
    if formula in (ALWAYS, NEVER):
        return Asked(_settled(formula == ALWAYS, term, settings), [])
    answers = Answers(knowledge, [formula], given, settings)
    known = answers.model.program.propositions
    unspoken = [v for v in variables_of(formula) if not known[v].facts and not known[v].links]
    check_mentioned(reader, unspoken, given)
    return Asked(answers.conclusions()[0], [answers])


def _settled(holds: bool, term: Term, settings: Settings) -> Conclusion:
    """Guards settle a question for certain, but a want of witnesses is no evidence."""
    if not has_exists(term):
        return Conclusion(float(holds), 1.0)
    return Conclusion(1 - settings.background if holds else settings.background, 0.0)


def _joined(conclusion: Conclusion, halves: Sequence[Asked]) -> Asked:
    parts = [part for half in halves for part in half.parts]
    return Asked(conclusion, parts, [found for half in halves for found in half.stated])


def _ask_similarity(
    knowledge: Knowledge, term: Expression, given: list[Term], settings: Settings
) -> Asked:
    """P(both | either) = 1/(1/P(B | A) + 1/P(A | B) − 1)."""
    kind = "Implication" if term[0] == "Equivalence" else "Inheritance"
    finer = replace(settings, tolerance=max(tolerance_of(settings) / 1.5, LEAST_TOLERANCE))
    halves = [_ask(knowledge, (kind, a, b), given, finer) for a, b in [term[1:], term[:0:-1]]]
    x, y = (half.conclusion for half in halves)
    both = x.strength * y.strength
    conclusion = replace(
        max(x, y, key=lambda half: half.samples),
        strength=ratio(both, x.strength + y.strength - both),
        confidence=min(x.confidence, y.confidence),
        stderr=math.hypot(x.stderr, y.stderr),
        evidence=in_order(x.evidence + y.evidence),
    )
    return _joined(conclusion, halves)
