"""The rules read backwards: for a goal, the clauses that may prove it.

A clause's `how` is one of the `steps`, and its body is the link that it uses and then the other
premises. The search has a budget, so whatever comes from the knowledge is offered in the order of
its names. That is why an answer does not depend on the order of statements.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TypeVar

from pln_thrml.knowledge import predicates
from pln_thrml.knowledge.connectives import conjuncts_of, with_inner_negations
from pln_thrml.knowledge.grounding import Clause, Goal
from pln_thrml.knowledge.guarding import Guards
from pln_thrml.knowledge.guards import has_guards, is_guard, may_hold_guards
from pln_thrml.knowledge.knowledge import Knowledge, Rule
from pln_thrml.knowledge.quantifiers import is_closed_exists, opened
from pln_thrml.knowledge.statements import SIMILARITIES, is_connective, is_link
from pln_thrml.knowledge.terms import Expression, Term, as_expression, is_form, is_ground
from pln_thrml.knowledge.unification import Bindings, substitute, unify, variables
from pln_thrml.proofs import exclusion, steps
from pln_thrml.proofs.arguments import Direct, Stated
from pln_thrml.proofs.corridor import place
from pln_thrml.proofs.paths import Paths
from pln_thrml.proofs.rates import Rates

_Item = TypeVar("_Item")


class Goals:
    """Three sources of clauses for a `Grounder`, from the most urgent to the least.

    Attributes:
        is_contested: Whether links of different strengths lead to some goal, so that a proof that
            is still to be found may be an exception to one that has been.
        needs_witnesses: Whether some goal is an `Exists`, which comes out too low if any is missed.
    """

    def __init__(self, knowledge: Knowledge, background: float, effort: int, limit: int) -> None:
        self._knowledge = knowledge
        self._rates = Rates(knowledge, background)
        self._steps = steps.Steps(knowledge, self._rates, background)
        self.paths = Paths(knowledge, self._rates, self._steps, effort, limit)
        self._guards = Guards.of(knowledge)
        self.is_contested = False
        self.needs_witnesses = False

    def immediate(self, goal: Goal) -> Iterator[Clause]:
        """Statements, connectives and paths of links: bounded work that always pays."""
        if type(goal) is Stated:
            yield Clause(goal, (), partial(steps.stated, self._knowledge.statements[goal.term]))
        elif type(goal) is Direct:
            yield from self._stated(goal, goal.link)
        elif self._is_worked_out(goal):
            yield from self._worked_out(goal)
        elif predicates.is_step(goal) and is_ground(goal):
            yield Clause(goal, (), steps.certain)
        else:
            yield from self._from_parts(goal)
            if is_ground(goal):
                yield from self._stated(goal, goal)
                if is_link(goal):
                    yield from self.paths.clauses(goal)
                elif self._knowledge.one_ofs and is_form(goal, "Is", 2):
                    yield from exclusion.what_remains(self._knowledge, goal)

    def forwards(self, goal: Goal) -> Iterator[Clause]:
        """Links and rules in their own direction, and effects that are stated."""
        if type(goal) is Stated or self._is_worked_out(goal):
            return
        if type(goal) is Direct:
            if self._knowledge.rules.terms:
                yield from self._concluded(goal, goal.link)
        elif not is_ground(goal):
            yield from self._instances(goal)
        else:
            yield from self._concluded(goal, goal)
            yield from self._symptoms(goal, stated=True)
            yield from self._evaluations_forwards(goal)

    def backwards(self, goal: Goal) -> Iterator[Clause]:
        """Links crossed against their direction."""
        if type(goal) not in (Direct, Stated) and is_ground(goal):
            yield from self._symptoms(goal, stated=False)
            yield from self._evaluations_backwards(goal)

    def _is_worked_out(self, goal: Goal) -> bool:
        """Whether it is a guard or an `Exists`, which no statement or link proves."""
        return may_hold_guards(goal) and (self._guards.decides(goal) or is_closed_exists(goal))

    def _worked_out(self, goal: Expression) -> list[Clause]:
        if not is_closed_exists(goal):
            return [Clause(found, (), steps.certain) for found in self._guards.solutions(goal)]
        self.needs_witnesses = True
        return [Clause(goal, (opened(goal),), steps.disjunction, goal)]

    def _from_parts(self, goal: Goal) -> Iterator[Clause]:
        if is_form(goal, "Not", 1) and is_connective(goal[1]) and has_guards(goal):
            # A guard that fails has no proof to negate, so the negation goes to each part.
            yield Clause(goal, (with_inner_negations(goal),), steps.equivalent)
        elif is_form(goal, "Not", 1):
            yield Clause(goal, goal[1:], steps.negation)
        elif is_connective(goal) and (joined := self._joined_values(goal)):
            yield joined
        elif is_connective(goal) and goal[0] == "And":
            yield Clause(goal, goal[1:], steps.conjunction)
        elif is_connective(goal):
            for part in goal[1:]:
                yield Clause(goal, (part,), steps.disjunction)

    def _joined_values(self, goal: Expression) -> Clause | None:
        return exclusion.joined_values(self._knowledge, goal) if self._knowledge.one_ofs else None

    def _stated(self, goal: Goal, term: Term) -> Iterator[Clause]:
        knowledge = self._knowledge
        statements = knowledge.about(term)
        if is_connective(term):
            statements = [s for same in self._spellings(term) for s in knowledge.statements[same]]
        if statements:
            yield Clause(goal, (), partial(steps.stated, statements))
        for general in _by_name(knowledge.general_facts(term)):
            if general in knowledge.statements:
                yield Clause(goal, (Stated(general),), steps.restated)
        if is_form(term, "Implication", 2) and self._is_linked(both := ("Equivalence", *term[1:])):
            how = partial(self._steps.implication_of_equivalence, term)
            yield Clause(goal, (Direct(both),), how)

    def _spellings(self, formula: Expression) -> list[Term]:
        """The stated formulas that have the same parts, in any order."""
        head, *parts = formula
        others = ["$_"] * (len(parts) - 1)
        patterns = [(head, first, *others) for first in set(parts)]
        found = [term for pattern in patterns for term in self._knowledge.terms.candidates(pattern)]
        return [term for term in found if set(as_expression(term)[1:]) == set(parts)]

    def _is_linked(self, link: Expression) -> bool:
        kind, a, b = link
        outgoing = self._knowledge.outgoing
        return link in outgoing.get(a, ()) or (kind, b, a) in outgoing.get(b, ())

    def _concluded(self, goal: Goal, term: Term) -> Iterator[Clause]:
        """Modus ponens in all its forms."""
        knowledge, is_second_half = self._knowledge, self._rates.is_second_half
        rules = _by_name(knowledge.rules.candidates(term)) if knowledge.rules.terms else []
        rules = [rule for rule in rules if not (is_second_half(rule.term) or _denies_all(rule))]
        incoming = _by_name(knowledge.incoming.get(term, ()))
        links = [link for link in incoming if link[0] == "Implication" and not is_second_half(link)]
        if len(rules) + len(links) > 1:
            claims = [(rule.term, rule.positive) for rule in rules]
            self._note_rivals(claims + [(link, True) for link in links])
        for rule in rules:
            if goal is term:
                body = Stated(rule.term), *rule.antecedents
                yield Clause(rule.conclusion, body, partial(self._steps.rule, rule), rule.term)
            elif unify(rule.conclusion, term, bindings := Bindings()):
                body = Stated(rule.term), *substitute(rule.antecedents, bindings)
                yield Clause(goal, body, partial(self._steps.rule, rule), rule.term)
        if not (is_link(term) or is_form(term, "Not", 1)):  # links to those are among the rules
            for link in links:
                yield Clause(goal, (Direct(link), link[1]), partial(self._steps.modus_ponens, link))
        if goal is term:
            yield from self._across_symmetric_links(goal, incoming)

    def _note_rivals(self, claims: list[tuple[Expression, bool]]) -> None:
        statements = self._knowledge.statements
        strengths = {
            statement.strength if positive else 1 - statement.strength
            for term, positive in claims
            for statement in statements.get(term, ())
        }
        self.is_contested |= len(strengths) > 1

    def _across_symmetric_links(self, goal: Goal, incoming: list[Expression]) -> Iterator[Clause]:
        for link in incoming + _by_name(self._knowledge.outgoing.get(goal, ())):
            other = link[1] if link[2] == goal else link[2]
            if link[0] in SIMILARITIES:
                yield Clause(goal, (Direct(link), other), self._steps.symmetric_modus_ponens)
            elif link[0] == "Equivalence":
                implied = "Implication", other, goal
                how = partial(self._steps.modus_ponens, implied)
                yield Clause(goal, (Direct(implied), other), how)

    def _symptoms(self, goal: Goal, stated: bool) -> Iterator[Clause]:
        """The effects that are stated, or else the others. They need a prior to act on."""
        knowledge = self._knowledge
        if is_form(goal, "Not", 1):
            return
        if goal in knowledge.incoming or self._rates.prior(goal):
            for link, effect in _by_name(self._effects(goal)):
                if (place(effect) in knowledge.statements) == stated:
                    body = Direct(link) if is_ground(link) else Stated(link), effect
                    yield Clause(goal, body, partial(self._steps.symptom, link))

    def _effects(self, goal: Goal) -> Iterator[tuple[Expression, Term]]:
        """The implications whose whole antecedent is the goal, and what each then concludes."""
        for link in self._knowledge.outgoing.get(goal, ()):
            if link[0] == "Implication":
                yield link, link[2]
        if self._knowledge.general.terms:
            rules = self._knowledge.general.candidates(("Implication", goal, "$_"))
            for rule in filter(is_link, rules):
                bindings: Bindings = {}
                if unify(rule[1], goal, bindings) and is_ground(substitute(rule[2], bindings)):
                    yield rule, substitute(rule[2], bindings)

    def _evaluations_forwards(self, goal: Goal) -> Iterator[Clause]:
        """A predicate follows from one that implies it, and is inherited by each argument."""
        if not is_form(goal, "Evaluation", 2):
            return
        for link, premise in _by_name(predicates.by_predicate(self._knowledge, goal)):
            if not self._rates.is_second_half(link):
                how = partial(self._steps.deduction, link, goal[2])
                yield Clause(goal, (Direct(link), premise), how)
        for link, premise in _by_name(predicates.by_argument(self._knowledge, goal)):
            yield Clause(goal, (premise, link), self._steps.inherited_predicate)

    def _evaluations_backwards(self, goal: Goal) -> Iterator[Clause]:
        if not is_form(goal, "Evaluation", 2):
            return
        _, predicate, arguments = goal
        for link in _by_name(self._knowledge.outgoing.get(predicate, ())):
            if link[0] == "Implication" and self._rates.can_reverse(link):
                body = Direct(link), ("Evaluation", link[2], arguments)
                yield Clause(goal, body, partial(self._steps.abduction, link))
        for position, argument in predicates.places(arguments):
            for link in _by_name(self._knowledge.incoming.get(argument, ())):
                if link[0] == "Inheritance" and self._rates.can_reverse(link):
                    narrower = predicates.replaced(arguments, position, link[1])
                    premise = "Evaluation", predicate, narrower
                    is_a = "Inheritance", argument, link[1]
                    yield Clause(goal, (premise, is_a), self._steps.inherited_predicate)

    def _instances(self, pattern: Term) -> Iterator[Clause]:
        """The candidates for a goal with variables. Each is then proved as a goal of its own."""
        knowledge = self._knowledge
        yield from map(Clause, _by_name(knowledge.terms.candidates(pattern)))
        for general in _by_name(knowledge.general_facts(pattern)):
            yield Clause(general, rule=general)
        links = knowledge.terms.candidates(("Implication", "$_", pattern))
        for link in _by_name(map(as_expression, links)):
            yield Clause(link[2], (link[2],))
        for rule in _by_name(knowledge.rules.candidates(pattern)):
            yield Clause(rule.conclusion, rule.antecedents, rule=rule.term)
        yield from _by_name(predicates.evaluation_candidates(knowledge, pattern))
        if is_link(pattern) and pattern[0] in ("Inheritance", "Member"):
            yield from self._instances_by_paths(pattern)

    def _instances_by_paths(self, pattern: Expression) -> Iterator[Clause]:
        knowledge = self._knowledge
        kind, first, last = pattern
        if is_ground(first):
            concepts = [link[2] for link in knowledge.outgoing.get(first, ()) if link[0] == kind]
            above = {term for c in concepts for term in knowledge.ancestors(c, "Inheritance")}
            for concept in _by_name(above):
                yield Clause((kind, first, concept))
        elif is_ground(last):
            concluded = self.paths.above_conclusions(kind, last)
            for link in _by_name(knowledge.incoming.get(last, ())):
                has_members = link[1] in knowledge.incoming or link in concluded
                if link[0] == "Inheritance" and has_members:
                    yield Clause(pattern, ((kind, first, link[1]),))


def _denies_all(rule: Rule) -> bool:
    """Whether a variable stands only under `Not`, as in "owes nobody". No instance proves that."""
    parts = [part for antecedent in rule.antecedents for part in conjuncts_of(antecedent)]
    denied = [part for part in parts if is_form(part, "Not", 1) and not is_guard(part)]
    if not denied:
        return False
    affirmed = [part for part in parts if part not in denied]
    return not set(variables(tuple(denied))) <= set(variables((rule.conclusion, *affirmed)))


def _by_name(items: Iterable[_Item]) -> list[_Item]:
    ordered = list(items)
    if len(ordered) > 1:
        ordered.sort(key=repr)
    return ordered
