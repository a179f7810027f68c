"""The rules of `PLN.Query`. Each makes an argument from a ground clause and its premises' values.

Confidences are upstream PLN's, with one change. Upstream multiplies by a link's strength, so that
"penguins never fly" supports nothing. Here a link counts as much when it denies as when it affirms.
"""

from functools import reduce

from pln_thrml import truth
from pln_thrml.knowledge.evidence import pool
from pln_thrml.knowledge.grounding import Clause
from pln_thrml.knowledge.guards import is_guard
from pln_thrml.knowledge.knowledge import Knowledge, Rule, unnested
from pln_thrml.knowledge.quantifiers import is_closed_exists
from pln_thrml.knowledge.statements import SYMMETRIC, Statement, opposite
from pln_thrml.knowledge.terms import Expression, Term, is_form
from pln_thrml.knowledge.unification import variables
from pln_thrml.proofs import formulas
from pln_thrml.proofs.arguments import Argument, Direct, Firing, Role, Symptom
from pln_thrml.proofs.corridor import place
from pln_thrml.proofs.derived import Derived
from pln_thrml.proofs.rates import Origin, Otherwise, Rates
from pln_thrml.rules import chains

_NOTHING = Argument(Role.DERIVED, Derived(0.0, 0.0))


def stated(statements: list[Statement], clause: Clause) -> Argument:
    strength, confidence, used = pool(statements)
    return Argument(Role.STATED, Derived(strength, confidence), cited=used)


def restated(clause: Clause, value: Derived) -> Argument:
    return Argument(Role.STATED, value)


def restated_negation(clause: Clause, value: Derived) -> Argument:
    return Argument(Role.STATED, formulas.negation(value))


def certain(clause: Clause) -> Argument:
    return Argument(Role.STATED, Derived(1.0, 1.0))


def equivalent(clause: Clause, value: Derived) -> Argument:
    return Argument(Role.DERIVED, value)


def negation(clause: Clause, value: Derived) -> Argument:
    return Argument(Role.DERIVED, formulas.negation(value))


def conjunction(clause: Clause, *parts: Derived) -> Argument:
    return Argument(Role.DERIVED, reduce(formulas.conjunction, parts))


def disjunction(clause: Clause, *parts: Derived) -> Argument:
    """Of an `Or`, or of the witnesses of an `Exists`. A guard that has no proof is false."""
    if any(map(is_guard, clause.body)) and (1.0, 1.0) in [part[:2] for part in parts]:
        return certain(clause)
    value = reduce(formulas.disjunction, parts)
    if is_closed_exists(clause.head):  # each witness lends confidence as far as it is true
        shares = sum([part.strength * part.confidence for part in parts])
        total = sum([part.strength for part in parts])
        confidence = shares / total if total else min([part.confidence for part in parts])
        return Argument(Role.DERIVED, value._replace(confidence=confidence))
    if all(map(is_guard, set(clause.head[1:]) - set(clause.body))):
        return Argument(Role.DERIVED, value)
    return lower_bound(clause, value)


def lower_bound(clause: Clause, value: Derived) -> Argument:
    """With parts missing, the others settle an `Or` only as far as they are true."""
    return Argument(Role.LOWER_BOUND, value._replace(confidence=value.confidence * value.strength))


class Steps:
    """The rules that need base rates. A step's first argument is its link, as it is stated."""

    def __init__(self, knowledge: Knowledge, rates: Rates, background: float) -> None:
        self._knowledge, self._rates, self._background = knowledge, rates, background

    def modus_ponens(
        self, link: Expression, clause: Clause, value: Derived, premise: Derived
    ) -> Argument:
        otherwise = self._rates.otherwise(link, link[1], link[2], value.strength)
        return _fired(link[1], [premise], value, otherwise, is_implication=True)

    def rule(self, rule: Rule, clause: Clause, value: Derived, *premises: Derived) -> Argument:
        antecedents = clause.body[1:]
        antecedent = antecedents[0] if len(antecedents) == 1 else ("And", *antecedents)
        conclusion = clause.head.link if type(clause.head) is Direct else clause.head
        _, innermost, _ = unnested(rule.term)
        if innermost[0] in SYMMETRIC and innermost != rule.conclusion:
            value = formulas.implication_of_similarity(None, None, value)
        consequent = conclusion if rule.positive else opposite(conclusion)
        otherwise = self._rates.otherwise(rule.term, antecedent, consequent, value.strength)
        if not rule.positive:
            # As upstream, the background is that of the consequent as it is written.
            value, otherwise = _denied(value, otherwise)
        return _fired(antecedent, list(premises), value, otherwise, is_implication=True)

    def deduction(
        self, link: Expression, subject: Term, clause: Clause, value: Derived, premise: Derived
    ) -> Argument:
        """From what `subject` is, or does, along one more link."""
        kind, middle, last = link
        first_rate, middle_rate, last_rate = map(self._rates.stated, (subject, middle, last))
        if not (
            formulas.is_consistent(first_rate, middle_rate, premise.strength)
            and formulas.is_consistent(middle_rate, last_rate, value.strength)
        ):
            return _NOTHING
        otherwise = self._rates.otherwise(link, middle, last, value.strength)
        if is_form(last, "Not", 1):
            value, denied = _denied(value, otherwise)
            otherwise = otherwise if otherwise.origin is Origin.BACKGROUND else denied
        return _fired(clause.body[1], [premise], value, otherwise, kind == "Implication")

    def inherited_predicate(self, clause: Clause, holds: Derived, is_a: Derived) -> Argument:
        """What holds of a concept holds of one that inherits from it."""
        confidence = is_a.strength * is_a.confidence * _support(holds)
        value = holds.then(chains.Transition("Y", is_a.strength, self._background), confidence)
        otherwise = Otherwise(self._background, Origin.BACKGROUND)
        return Argument(Role.DERIVED, value, Firing(clause.body[1], is_a, holds, otherwise, False))

    def inversion(self, link: Expression, clause: Clause, value: Derived) -> Argument:
        first, last = map(self._rates.rate, link[1:])
        return Argument(Role.REVERSED, formulas.inversion(first, last, value))

    def abduction(
        self, link: Expression, clause: Clause, value: Derived, premise: Derived
    ) -> Argument:
        last, middle = map(self._rates.rate, link[1:])
        return Argument(Role.REVERSED, formulas.abduction(None, middle, last, premise, value))

    def induction(
        self, link: Expression, subject: Term, clause: Clause, value: Derived, to_subject: Derived
    ) -> Argument:
        """From two links that start at one term, of which the second leads to `subject`."""
        _, middle, last = link
        rate = self._rates.rate
        premise = formulas.inversion(rate(middle), rate(subject), to_subject)
        if not premise.confidence:
            return _NOTHING
        otherwise = self._rates.otherwise(link, middle, last, value.strength)
        table = chains.Transition("Y", value.strength, otherwise.strength)
        confidence = truth.confidence_of(_support(value) * to_subject.confidence)
        return Argument(Role.REVERSED, premise.then(table, confidence), cited=otherwise.statements)

    def symptom(
        self, link: Expression, clause: Clause, value: Derived, effect: Derived
    ) -> Argument:
        goal, consequent = clause.head, clause.body[1]
        otherwise = self._rates.otherwise(link, goal, consequent, value.strength)
        if otherwise.origin is Origin.BACKGROUND and is_form(consequent, "Not", 1):
            otherwise = otherwise._replace(strength=1 - otherwise.strength)
        trust = effect.confidence * value.confidence
        if otherwise.origin is Origin.BACKGROUND or (
            otherwise.origin is not Origin.BOTH_RATES and self._has_other_causes(link, consequent)
        ):
            trust = 0.0
        prior = None
        if rate := self._rates.prior(goal):
            confidence = truth.heuristic_inversion_confidence(rate.confidence, value.confidence)
            prior = Derived(rate.strength, confidence * effect.confidence)
        symptom = Symptom(value.strength, otherwise, trust, prior)
        return Argument(Role.DERIVED, effect, symptom=symptom, cited=otherwise.statements)

    def implication_of_equivalence(
        self, link: Expression, clause: Clause, value: Derived
    ) -> Argument:
        first, last = map(self._rates.stated, link[1:])
        return Argument(Role.STATED, formulas.implication_of_similarity(first, last, value))

    def symmetric_modus_ponens(self, clause: Clause, value: Derived, premise: Derived) -> Argument:
        before, after = map(self._rates.stated, (clause.body[1], clause.head))
        conclusion = formulas.symmetric_modus_ponens(premise, value)
        if before and after:
            implied = formulas.implication_of_similarity(before, after, value)
            table = chains.along("X", "Y", before.strength, after.strength, implied.strength)
            conclusion = premise.then(table, conclusion.confidence if implied.confidence else 0.0)
        return Argument(Role.DERIVED, conclusion)

    def transitive_similarity(self, clause: Clause, value: Derived, premise: Derived) -> Argument:
        _, first, middle = clause.body[1]
        a, b, c = map(self._rates.stated, (first, middle, clause.head[2]))
        similarity = formulas.transitive_similarity(self._background, a, b, c, premise, value)
        return Argument(Role.DERIVED, similarity)

    def _has_other_causes(self, link: Expression, consequent: Term) -> bool:
        """Whether another link, or another instance of this one, may explain its consequent."""
        if not set(variables(link[1])) <= set(variables(link[2])):
            return True
        effect = place(consequent)
        rules = [rule.term for rule in self._knowledge.rules.candidates(effect)]
        links = [*rules, *self._knowledge.incoming.get(effect, ())]
        return any(place(other[1]) != link[1] for other in links)


def _support(link: Derived) -> float:
    return max(link.strength, 1 - link.strength) * link.confidence


def _denied(link: Derived, otherwise: Otherwise) -> tuple[Derived, Otherwise]:
    """The two strengths of a link to `(Not B)`, as strengths of B."""
    return formulas.negation(link), otherwise._replace(strength=1 - otherwise.strength)


def _fired(
    antecedent: Term,
    premises: list[Derived],
    link: Derived,
    otherwise: Otherwise,
    is_implication: bool,
) -> Argument:
    """Modus ponens, once for each premise of a nested implication."""
    detached = link
    for premise in premises:
        strength = premise.strength * (detached.strength - otherwise.strength) + otherwise.strength
        detached = Derived(strength, premise.strength * premise.confidence * _support(detached))
    premise = reduce(formulas.conjunction, premises)
    second_half = Derived(otherwise.strength, otherwise.confidence)
    unfired = (1 - premise.strength) * premise.confidence * _support(second_half)
    firing = Firing(antecedent, premise, link, otherwise, is_implication)
    value = firing.conclusion(max(detached.confidence, unfired))
    return Argument(Role.DERIVED, value, firing, cited=otherwise.statements)
