"""The rules read backwards: for a goal, the clauses that may prove it.

A clause's `how` derives its head from its premises. A clause without premises holds statements.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial, reduce

from pln_thrml.knowledge.corridor import Corridor
from pln_thrml.knowledge.evidence import pool
from pln_thrml.knowledge.grounding import Clause
from pln_thrml.knowledge.knowledge import Knowledge, Rule
from pln_thrml.knowledge.statements import SIMILARITIES, SYMMETRIC, is_link, opposite
from pln_thrml.knowledge.terms import Term, is_form, is_ground
from pln_thrml.proofs import formulas
from pln_thrml.proofs.derived import Derived
from pln_thrml.proofs.paths import DIRECT, PART, Paths, same

_BY_PATHS = " paths"
_PATH_KINDS = {
    "Inheritance": ["Inheritance"],
    "Implication": ["Implication", "Equivalence"],
    "Similarity": ["Similarity"],
}


@dataclass(frozen=True)
class Stated:
    """The goal of a term as it is stated, with its variables shielded from binding."""

    term: Term


def any_of(*values: Derived) -> Derived:
    return reduce(formulas.disjunction, values)


def _all_of(*values: Derived) -> Derived:
    return reduce(formulas.conjunction, values)


class Goals:
    """Three sources of clauses for a `Grounder`, from the most urgent to the least."""

    def __init__(self, knowledge: Knowledge, background: float, effort: int, limit: int) -> None:
        self._knowledge, self._background = knowledge, background
        self._effort, self._limit = effort, limit
        self._rate = cache(knowledge.base_rate)
        self.steps = 0
        self.complete = True
        """Whether every search for paths saw all that there are."""

    def certain(self, goal: Term) -> Iterable[Clause]:
        """Statements, and the steps within paths already found: bounded work that always pays."""
        if type(goal) is Stated:
            return [Clause(goal, (), self._knowledge.statements[goal.term])]
        if is_form(goal, PART, 3):
            paths: Paths = goal[1]
            return paths.clauses(goal)
        if is_form(goal, DIRECT, 1):
            return self._stated(goal, goal[1])
        return () if is_form(goal, _BY_PATHS, 1) else self._structural(goal)

    def likely(self, goal: Term) -> Iterator[Clause]:
        """Links and rules, followed in their own direction."""
        if type(goal) is Stated or is_form(goal, PART, 3):
            return
        if is_form(goal, _BY_PATHS, 1):
            yield from self._by_paths(goal)
        elif is_form(goal, DIRECT, 1):
            yield from self._concluded(goal, goal[1])
        elif not is_ground(goal):
            yield from self._instances(goal)
        elif is_link(goal):
            yield from self._link(goal)
        else:
            yield from self._concluded(goal, goal)
            yield from self._evaluation(goal, inverted=False)

    def unlikely(self, goal: Term) -> Iterator[Clause]:
        """Links crossed against their direction."""
        for link in self._knowledge.outgoing.get(goal, ()):
            if link[0] == "Implication":
                yield Clause(goal, (link[2], (DIRECT, link)), self._inverted(self._detach, link))
        if is_form(goal, "Evaluation", 2) and is_ground(goal):
            yield from self._evaluation(goal, inverted=True)

    def _structural(self, goal: Term) -> Iterator[Clause]:
        head = goal[0] if type(goal) is tuple and len(goal) > 1 else None
        if head == "Not" and len(goal) == 2:
            yield Clause(goal, goal[1:], formulas.negation)
        elif head == "And":
            yield Clause(goal, goal[1:], _all_of)
        elif head == "Or":
            yield from (Clause(goal, (part,), any_of) for part in goal[1:])
        if is_ground(goal):
            yield from (
                [Clause(goal, ((DIRECT, goal),), same)]
                if is_link(goal)
                else self._stated(goal, goal)
            )

    def _stated(self, goal: Term, term: Term) -> Iterator[Clause]:
        if statements := self._knowledge.about(term):
            yield Clause(goal, (), statements)
        for general in self._knowledge.general_facts(term):
            if general in self._knowledge.statements:
                yield Clause(goal, (Stated(general),), same)

    def _concluded(self, goal: Term, term: Term) -> Iterator[Clause]:
        """Modus ponens in all its forms."""
        knowledge = self._knowledge
        for rule in knowledge.rules.candidates(term) if knowledge.rules.terms else ():
            head = rule.conclusion if goal is term else (DIRECT, rule.conclusion)
            body = Stated(rule.term), *rule.antecedents
            yield Clause(head, body, partial(self._apply, rule), rule.term)
        for link in knowledge.incoming.get(term, ()):
            if link[0] == "Implication" and not is_link(term):
                how = partial(formulas.modus_ponens, self._otherwise(link))
                yield Clause(goal, (link[1], (DIRECT, link)), how)
        for adjacency, end in (knowledge.incoming, 1), (knowledge.outgoing, 2):
            for link in adjacency.get(term, ()):
                if link[0] in SIMILARITIES:
                    yield Clause(goal, (link[end], (DIRECT, link)), formulas.symmetric_modus_ponens)
                elif link[0] == "Equivalence":
                    yield Clause(
                        goal, (link[end], (DIRECT, ("Implication", link[end], term))), self._detach
                    )
        if is_form(term, "Implication", 2) and knowledge.about(both := ("Equivalence", *term[1:])):
            how = partial(
                formulas.implication_of_similarity, self._rate(term[1]), self._rate(term[2])
            )
            yield Clause(goal, ((DIRECT, both),), how)

    def _detach(self, premise: Derived, link: Derived) -> Derived:
        return formulas.modus_ponens(self._background, premise, link)

    def _apply(self, rule: Rule, value: Derived, *antecedents: Derived) -> Derived:
        backgrounds = [self._otherwise(rule.term), *[self._background] * len(antecedents)]
        for background, antecedent in zip(backgrounds, antecedents, strict=False):
            value = formulas.modus_ponens(background, antecedent, value)
        return value if rule.positive else formulas.negation(value)

    def _otherwise(self, link: Term) -> float:
        """P(B | not A): as stated, or else the background rate."""
        stated = self._knowledge.statements.get((link[0], opposite(link[1]), link[2]))
        return pool(stated).strength if stated else self._background

    def _inverted(self, how: Callable[..., Derived], link: Term) -> Callable[..., Derived]:
        rates = self._rate(link[1]), self._rate(link[2])
        return lambda premise, value: how(premise, formulas.inversion(*rates, value))

    def _deduction(self, a: Term, b: Term, c: Term) -> Callable[..., Derived]:
        rates = self._rate(a), self._rate(b), self._rate(c)
        return partial(formulas.deduction, self._background, *rates)

    def _link(self, goal: Term) -> Iterator[Clause]:
        kind, first, last = goal
        if kind in _PATH_KINDS and first != last:
            yield Clause(goal, ((_BY_PATHS, goal),), same)
        if kind in SYMMETRIC or kind == "Implication":
            return
        middles = self._concluded_before.get((kind, last), [])
        if kind == "Member":
            links = self._knowledge.outgoing.get(first, ())
            middles = middles + [link[2] for link in links if link[0] == kind]
        for middle in middles:
            if middle not in (first, last):
                body = (DIRECT, (kind, first, middle)), (_BY_PATHS, ("Inheritance", middle, last))
                yield Clause(goal, body, self._deduction(first, middle, last))

    def _by_paths(self, goal: Term) -> Iterator[Clause]:
        kind, *ends = link = goal[1]
        budget = self._limit - self.steps
        corridor = Corridor(self._knowledge, _PATH_KINDS[kind], ends, self._effort, budget)
        self.steps += corridor.steps
        self.complete &= corridor.complete
        if corridor.links:
            paths = Paths(link, corridor.links, self._rate, self._background)
            yield Clause(goal, (paths.goal,), same)

    @cached_property
    def _concluded_before(self) -> dict[Term, list[Term]]:
        """For each kind of link and concept, the concepts below it that a rule may conclude."""
        below: dict[Term, list[Term]] = {}
        for kind in "Inheritance", "Member":
            rules = self._knowledge.rules.candidates((kind, "$x", "$y"))
            links = [rule.conclusion for rule in rules if is_link(rule.conclusion)]
            for concept in dict.fromkeys(link[2] for link in links if not is_ground(link)):
                for above in self._knowledge.ancestors(concept, "Inheritance"):
                    below.setdefault((kind, above), []).append(concept)
        return below

    def _evaluation(self, goal: Term, inverted: bool) -> Iterator[Clause]:
        """A predicate follows from one that implies it, and is inherited by each argument."""
        if not is_form(goal, "Evaluation", 2):
            return
        _, predicate, arguments = goal
        backward, forward = self._knowledge.incoming, self._knowledge.outgoing
        for link in (forward if inverted else backward).get(predicate, ()):
            if link[0] == "Implication":
                other = link[2] if inverted else link[1]
                how = self._deduction(arguments, other, predicate)
                body = ("Evaluation", other, arguments), (DIRECT, link)
                yield Clause(goal, body, self._inverted(how, link) if inverted else how)
        for position, argument in enumerate(arguments if type(arguments) is tuple else ()):
            for link in (backward if inverted else forward).get(argument, ()) if position else ():
                if link[0] == "Inheritance":
                    other = link[1] if inverted else link[2]
                    changed = (*arguments[:position], other, *arguments[position + 1 :])
                    body = ("Evaluation", predicate, changed), (DIRECT, link)
                    how = self._inverted(self._detach, link) if inverted else self._detach
                    yield Clause(goal, body, how)

    def _instances(self, pattern: Term) -> Iterator[Clause]:
        """The candidates for a goal with variables. Each is then proved as a goal of its own."""
        knowledge = self._knowledge
        yield from map(Clause, knowledge.terms.candidates(pattern))
        for general in knowledge.general_facts(pattern):
            yield Clause(general, rule=general)
        for link in knowledge.terms.candidates(("Implication", "$_", pattern)):
            yield Clause(link[2], (link[2],))
        for rule in knowledge.rules.candidates(pattern):
            yield Clause(rule.conclusion, rule.antecedents, rule=rule.term)
        if not (is_link(pattern) and pattern[0] in ("Inheritance", "Member")):
            return
        kind, first, last = pattern
        if is_ground(first):
            for link in knowledge.outgoing.get(first, ()):
                for above in knowledge.ancestors(link[2], "Inheritance") if link[0] == kind else ():
                    yield Clause((kind, first, above))
        elif is_ground(last):
            inner = self._concluded_before.get((kind, last), [])
            for link in knowledge.incoming.get(last, ()):
                if link[0] == "Inheritance" and (link[1] in knowledge.incoming or link[1] in inner):
                    yield Clause(pattern, ((kind, first, link[1]),))
