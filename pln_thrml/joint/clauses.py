"""What the joint model offers the grounder: for a pattern, the ways in which evidence may reach it.

The clauses are generous. A premise without variables is taken as shown, and whether evidence truly
reaches it is settled later.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from pln_thrml.joint.formulas import Variable, split_copy, variables_of
from pln_thrml.joint.links import Links, ends_of
from pln_thrml.joint.outline import Outline
from pln_thrml.joint.subjects import Copies
from pln_thrml.joint.transitive import as_transitive
from pln_thrml.knowledge.connectives import (
    SUBJECT_LINKS,
    affirms,
    atoms_of,
    conjuncts_of,
    is_about_subject,
    spelled_out,
    with_inner_negations,
)
from pln_thrml.knowledge.grounding import (
    Clause,
)
from pln_thrml.knowledge.guarding import Guards
from pln_thrml.knowledge.guards import has_guards, is_guard
from pln_thrml.knowledge.knowledge import Rule
from pln_thrml.knowledge.predicates import evaluation_candidates, is_step
from pln_thrml.knowledge.quantifiers import is_closed_exists, opened
from pln_thrml.knowledge.statements import SYMMETRIC, Statement, is_connective
from pln_thrml.knowledge.terms import (
    Expression,
    Term,
    as_expression,
    is_form,
    is_ground,
    is_variable,
    show,
)
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify, variables

STEP = "thrml-step"
"""Wraps a goal that is to be shown by anything but a transitive rule."""
BY_RULE = "thrml-by-rule"
"""Wraps a goal that is to be shown by a rule, a fact with variables or a given."""
_NAMED = "thrml-named"
"""Wraps a goal that holds if it is stated, or if a rule joins it to something that is."""
_LEADS = "thrml-leads"
"""`(thrml-leads A B)` holds if concept links lead from A to B."""


class Ends(NamedTuple):
    """A rule spelled out, with the parts of its antecedent in two kinds."""

    binding: Expression
    absent: Expression
    """What is denied with a variable of its own. `(Not (owes $x $y))` says that x owes nobody."""
    consequent: Term


class Clauses:
    def __init__(self, links: Links, given: Collection[Variable]) -> None:
        self._reader, self._knowledge = links.reader, links.reader.knowledge
        self._copies, self._outline = Copies.of(links), Outline.of(self._knowledge)
        self._given = [term for v in given for term in self._reader.terms(v).values()]
        self.given_of: dict[Term, list[Variable]] = {}
        for subject, concept in map(split_copy, given):
            self.given_of.setdefault(subject, []).append(concept)
        self.ends = cache(_ends)
        self.transitive = cache(as_transitive)
        self._guards = Guards.of(self._knowledge)

    def for_goal(self, goal: Term) -> Iterable[Clause]:
        if self._guards.decides(goal):
            return map(Clause, self._guards.solutions(as_expression(goal)))
        if is_ground(goal):
            return [Clause(goal)]
        if is_closed_exists(goal):
            return [Clause(goal, (opened(goal),))]
        if is_form(goal, "Not", 1):
            return [Clause(goal, (_without_tests(goal[1]),))]
        if is_step(goal):
            return evaluation_candidates(self._knowledge, goal)
        if is_connective(goal):
            if goal[0] == "Or":
                return [Clause(goal, (part,)) for part in goal[1:]]
            return [Clause(goal, self._premises(goal[1:]))]
        if is_form(goal, _LEADS, 2):
            return self._led_to(goal[1])
        if is_form(goal, _NAMED, 1):
            return _wrapped(_NAMED, self._by_mention(goal[1]))
        if is_form(goal, BY_RULE, 1):
            return _wrapped(BY_RULE, [*self._by_rules(goal[1]), *self._by_paths(goal[1])])
        if is_form(goal, STEP, 1):
            return _wrapped(STEP, [*self._by_rules(goal[1]), *self._by_statements(goal[1])])
        return [*self._by_rules(goal), *self._by_paths(goal), *self._by_statements(goal)]

    def is_only_usual(self, atom: Term) -> bool:
        """A base rate holds of whoever is named, but is no evidence that there is anyone."""
        if is_ground(atom) or self._knowledge.general_facts(atom):
            return False
        return is_about_subject(atom) or bool(self._general_rates(atom))

    def _general_rates(self, pattern: Term) -> list[Term]:
        keys = self._knowledge.generalising(("STV", pattern))
        return [key[1] for key in keys if is_form(key, "STV", 1)]

    def _premises(self, parts: Expression) -> tuple[Term, ...]:
        """What is affirmed binds the variables, stated relations before derived ones."""
        affirmed = list(filter(affirms, parts))
        bound = set(variables(tuple(affirmed)))
        denied = [part for part in parts if not bound.issuperset(variables(part))]
        if len(open_parts := [part for part in affirmed if not is_ground(part)]) > 1:
            is_derived = self._knowledge.concluding.has_candidates
            open_parts.sort(key=lambda part: (is_derived(part), show(renamed(part))))
        return tuple(dict.fromkeys([*open_parts, *denied, *filter(is_guard, parts)]))

    def _by_rules(self, pattern: Term) -> Iterator[Clause]:
        knowledge = self._knowledge
        for rule, atom in knowledge.concluding.candidates(pattern):
            if not self.transitive(rule) and not is_second_half(rule, knowledge.statements):
                parts = self.ends(rule).binding
                yield Clause(atom, (("And", *parts),) if parts[1:] else parts, rule=rule.term)
        spellings = [pattern]
        if is_about_subject(pattern):
            spellings = [(kind, *pattern[1:]) for kind in SUBJECT_LINKS]
        for spelling in spellings:
            for general in knowledge.general_facts(spelling):
                yield from (Clause(atom, rule=general) for atom in atoms_of(general))
        for stated, atom in knowledge.formulas.candidates(pattern):
            yield Clause(atom, rule=stated)
            for part in atoms_of(stated[1] if is_form(stated, "STV", 1) else stated):
                if not is_ground(part):
                    yield Clause(atom, ((_NAMED, part),), rule=stated)
        yield from map(Clause, self._given)

    def _by_paths(self, pattern: Term) -> Iterator[Clause]:
        """Transitive rules, growing a path by one step from whichever end is known."""
        for rule, _ in self._knowledge.concluding.candidates(pattern):
            shape = self.transitive(rule)
            if shape and unify(shape.whole, pattern, bindings := Bindings()):
                if is_ground(substitute(shape.end, bindings)):
                    yield Clause(shape.whole, (shape.second, (STEP, shape.first)), rule=rule.term)
                else:
                    yield Clause(shape.whole, (shape.first, (STEP, shape.second)), rule=rule.term)

    def _by_statements(self, pattern: Term) -> Iterator[Clause]:
        if is_about_subject(pattern):
            _, subject, concept = pattern
            in_copies = self._concepts_of if is_ground(subject) else self._subjects_of
            yield from in_copies(subject, concept)
            return
        yield from map(Clause, self._knowledge.terms.candidates(pattern))
        yield from map(Clause, self._outline.named.candidates(pattern))
        yield from evaluation_candidates(self._knowledge, pattern)
        for general in self._general_rates(pattern):
            yield Clause(general, rule=general)
            if not is_variable(general):
                yield Clause(general, ((_NAMED, general),), rule=general)
        if is_form(pattern, "Is", 2):
            for name in self._knowledge.one_ofs:
                # A member of a family has all its values once something speaks of one.
                some_value = () if is_ground(name) else (("Is", name, "$value#"),)
                for term in self._reader.terms(("OneOf", name)).values():
                    yield Clause(term, some_value)

    def _by_mention(self, pattern: Term) -> Iterator[Clause]:
        """So a base rate with variables ranges over the things that observations speak of."""
        yield from map(Clause, [*self._knowledge.terms.candidates(pattern), *self._given])
        for rule, premise in self._outline.premises.candidates(pattern):
            parts, _, consequent = self.ends(rule)
            others = [part for part in parts if part != premise and not is_form(part, "Not", 1)]
            if set(variables(premise)) <= set(variables(tuple(others))):
                yield Clause(premise, tuple(others), rule=rule.term)
            for conclusion in atoms_of(consequent):
                if not is_ground(conclusion):
                    yield Clause(premise, ((_NAMED, conclusion), *others), rule=rule.term)

    def _concepts_of(self, subject: Term, concept: Term) -> Iterator[Clause]:
        copies = self._copies
        reach, beyond, *_ = copies.of_subject(subject)
        given = self.given_of.get(subject, [])
        beyond = {**beyond, **copies.spread(copies.usual_causes(given))} if given else beyond
        members = [member for found in copies.components(beyond) for member in found.members]
        premises = filter(copies.has_usual_rate, self._outline.concepts_in_premises)
        for found in dict.fromkeys([*reach, *beyond, *members, *premises]):
            for term in self._reader.terms(found).values():
                if term != subject:
                    yield Clause(("Inheritance", subject, term))
        by_rule = BY_RULE, ("Inheritance", subject, "$from")
        yield Clause(("Inheritance", subject, "$to"), (by_rule, (_LEADS, "$from", "$to")))

    def _led_to(self, concept: Term) -> Iterator[Clause]:
        starts = variables_of(self._reader.formula(concept)) if is_ground(concept) else []
        for found in self._copies.spread(starts):
            for term in self._reader.terms(found).values():
                yield Clause((_LEADS, concept, term))

    def _subjects_of(self, subject: Term, concept: Term) -> Iterator[Clause]:
        knowledge = self._knowledge
        if not is_ground(concept):
            for name in self._outline.subjects:
                yield Clause(("Inheritance", name, concept), (("Inheritance", name, concept),))
            return
        (variable,) = variables_of(self._reader.formula(concept))
        if self._copies.has_usual_rate(variable):
            yield Clause(("Inheritance", subject, concept))
        ends = self._reader.ends(variable)
        links = [link for end in ends for link in knowledge.incoming.get(end, ())]
        links += [rule.term for rule, _ in knowledge.concluding.candidates(concept)]
        links = list(filter(is_ground, links))
        yield from (
            Clause(("Inheritance", link[1], concept)) for link in links if is_about_subject(link)
        )
        sources = [link[1] for link in links if link[0] != "Member"]
        for end in ends if knowledge.mutual_count else ():
            sources += [link[2] for link in knowledge.outgoing.get(end, ()) if link[0] in SYMMETRIC]
        for below in dict.fromkeys(atom for source in sources for atom in atoms_of(source)):
            if self._has_rules_about_subjects or self._outline.is_concluded(below):
                yield Clause(("Inheritance", subject, concept), (("Inheritance", subject, below),))

    @cached_property
    def _has_rules_about_subjects(self) -> bool:
        return any(True for _ in self._by_rules(("Inheritance", "$subject", "$concept")))


def _ends(rule: Rule) -> Ends:
    antecedent, consequent = map(spelled_out, ends_of(rule))
    parts = conjuncts_of(with_inner_negations(antecedent))
    bound = set(variables((consequent, *filter(affirms, parts))))
    looked_up = [part for part in parts if not is_guard(part)]
    absent = [part for part in looked_up if not bound.issuperset(variables(part))]
    binding = [part for part in parts if part not in absent]
    denied = [with_inner_negations(part, positive=False) for part in absent]
    return Ends(tuple(binding), tuple(denied), consequent)


def _wrapped(wrapper: str, clauses: Iterable[Clause]) -> list[Clause]:
    return [clause._replace(head=(wrapper, clause.head)) for clause in clauses]


def _without_tests(denied: Term) -> Term:
    """Where a formula is denied, a comparison that fails makes an instance, and prunes none."""
    if not is_connective(denied) or not has_guards(denied):
        return denied
    parts = [part for part in denied[1:] if not is_guard(part) or part[0] == "Compute"]
    return denied[0], *map(_without_tests, parts)


def is_second_half(rule: Rule, statements: dict[Term, list[Statement]]) -> bool:
    return all(statement.is_otherwise for statement in statements[rule.term])
