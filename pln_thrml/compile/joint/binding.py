"""The instances of rules: their variables range over what the knowledge and the givens mention."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from pln_thrml.compile.joint.catalogue import SUBJECT_LINKS, Catalogue
from pln_thrml.compile.joint.copies import Copies
from pln_thrml.compile.joint.formulas import Link, Variable, split_copy, variables_of
from pln_thrml.errors import LimitError
from pln_thrml.knowledge.evidence import pool
from pln_thrml.knowledge.grounding import MAX_LEAVES, Clause, Grounder, count_leaves, is_overgrown
from pln_thrml.knowledge.index import TermIndex
from pln_thrml.knowledge.knowledge import Rule
from pln_thrml.knowledge.statements import SYMMETRIC, is_connective, is_link, split_negation
from pln_thrml.knowledge.terms import MAX_NESTING, Term, brief, is_form, is_ground
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify, variables

MAX_STEPS = 2_000_000


class Binder:
    def __init__(self, catalogue: Catalogue, given: Sequence[Variable]) -> None:
        self._catalogue, self._knowledge = catalogue, catalogue.knowledge
        self._copies, self._given = Copies.of(catalogue), given
        self._grounder = Grounder(self._clauses)
        self._inner: dict[Term, list[Term]] = {}

    def links_into(self, variable: Variable) -> list[Link]:
        """The instances, of nested links and of rules with variables, that conclude a variable."""
        found: list[Link] = []
        for end in self._catalogue.spellings(variable) if self._knowledge.rules.terms else ():
            for rule in () if is_form(end, "Not", 1) else self._knowledge.rules.candidates(end):
                bindings: Bindings = {}
                if _needs_binding(rule) and unify(rule.conclusion, end, bindings):
                    found += self._instances(rule, bindings)
        return found

    def links_from(self, variable: Variable) -> Iterator[Link]:
        """Those whose antecedent holds a variable."""
        for end in self._catalogue.spellings(variable) if self._premises.terms else ():
            for rule, premise in self._premises.candidates(end):
                bindings: Bindings = {}
                if unify(premise, end, bindings):
                    yield from self._instances(rule, bindings)

    def matches(self, pattern: Term, rule: Term = None) -> list[Term]:
        """The instances of a pattern that evidence may reach.

        Raises:
            LimitError: Grounding takes too many steps, or builds endless terms.
        """
        grounder = self._grounder
        answers = grounder.want(pattern)
        grounder.run(lambda: grounder.steps > MAX_STEPS or grounder.overgrown)
        self._check(grounder.overgrown or grounder.last_rule or rule or pattern, grounder.overgrown)
        return list(answers)

    def everything(self) -> list[Term]:
        """What a bare variable matches. Most of it needs no binding, so it skips the grounder."""
        knowledge, catalogue = self._knowledge, self._catalogue
        found = [
            term
            for variable in dict.fromkeys([*catalogue.variables(), *self._given])
            for term in catalogue.propositions(variable).values()
        ]
        patterns = [renamed(rule.conclusion) for rule in knowledge.rules.terms]
        for pattern in dict.fromkeys([*patterns, ("Inheritance", "$subject", "$concept")]):
            found += self.matches(pattern)
        return [term for term in found if not is_link(term) or term[0] == "Inheritance"]

    def _check(self, rule: Term, overgrown: object) -> None:
        if overgrown or self._grounder.steps > MAX_STEPS:
            terms = f"{MAX_NESTING} levels or {MAX_LEAVES:,} symbols in a term"
            limit = terms if overgrown else f"{MAX_STEPS:,} steps"
            raise LimitError(f"grounding {brief(rule)} passes the limit of {limit}; narrow it")

    def _instances(self, rule: Rule, bindings: Bindings) -> Iterator[Link]:
        antecedent = ("And", *rule.antecedents) if rule.antecedents[1:] else rule.antecedents[0]
        consequent = rule.conclusion if rule.positive else ("Not", rule.conclusion)
        pattern, consequent = substitute((antecedent, consequent), bindings)
        belief = pool(self._knowledge.statements[rule.term])
        for answer in [pattern] if is_ground(pattern) else self.matches(pattern, rule.term):
            bound: Bindings = {}
            unify(pattern, answer, bound)
            conclusion = substitute(consequent, bound)
            instance = substitute(answer, dict.fromkeys(variables(answer), "_"))
            self._grounder.steps += 4 + (size := count_leaves(instance))
            self._check(rule.term, is_overgrown(instance, size))
            for known in [conclusion] if is_ground(conclusion) else self.matches(conclusion):
                if is_ground(known):
                    yield from self._catalogue.link(instance, known, belief)

    @cached_property
    def _premises(self) -> TermIndex[tuple[Rule, Term]]:
        return self._knowledge.views.kept(TermIndex, self._index_premises)

    def _index_premises(self) -> TermIndex[tuple[Rule, Term]]:
        index: TermIndex[tuple[Rule, Term]] = TermIndex()
        for rule in filter(_needs_binding, self._knowledge.rules.terms):
            for premise in dict.fromkeys(_atoms(("And", *rule.antecedents))):
                index.add((rule, premise), premise)
        return index

    def _clauses(self, goal: Term) -> Iterable[Clause]:
        """Generous clauses: whether a ground term is truly reached is settled later."""
        if is_ground(goal):
            return [Clause(goal)]
        if is_form(goal, "Not", 1):
            return [Clause(goal, goal[1:])]
        if not is_connective(goal):
            return self._candidates(goal)
        if goal[0] == "Or":
            return [Clause(goal, (part,)) for part in goal[1:]]
        affirmed = tuple(part for part in goal[1:] if not is_form(part, "Not", 1))
        bound = set(variables(affirmed))
        denied = [part for part in goal[1:] if not bound.issuperset(variables(part))]
        return [Clause(goal, (*sorted(affirmed, key=is_link), *denied))]

    def _candidates(self, pattern: Term) -> Iterator[Clause]:
        knowledge = self._knowledge
        for rule in knowledge.rules.candidates(pattern):
            yield Clause(rule.conclusion, (("And", *rule.antecedents),), rule=rule.term)
        for general in knowledge.general_facts(pattern):
            yield Clause(general, rule=general)
        given = [term for v in self._given for term in self._catalogue.propositions(v).values()]
        yield from map(Clause, given)
        if is_link(pattern) and pattern[0] in SUBJECT_LINKS:
            yield from self._in_copies(*pattern)
            return
        found = knowledge.terms.candidates(pattern) + list(knowledge.base_rates)
        for end in pattern, ("Not", pattern):
            found += [
                link[2] for link in knowledge.terms.candidates(("$_", "$_", end)) if is_link(link)
            ]
        for kind in SYMMETRIC:
            found += [link[1] for link in knowledge.terms.candidates((kind, pattern, "$_"))]
        for term in dict.fromkeys(found):
            for variable in variables_of(self._catalogue.formula(term)) if is_ground(term) else ():
                yield from map(Clause, self._catalogue.propositions(variable).values())

    def _in_copies(self, kind: str, subject: Term, concept: Term) -> Iterator[Clause]:
        knowledge, catalogue = self._knowledge, self._catalogue
        if is_ground(subject):
            reaches = self._copies.reach_of(subject, self._given), self._copies.by_rules
            for reach in filter(None, reaches):
                members = [member for component in reach.entries for member in component.members]
                for variable in dict.fromkeys([*reach.links, *members]):
                    terms = catalogue.propositions(variable).values()
                    yield from (Clause((kind, subject, term)) for term in terms if term != subject)
            return
        ends = [concept, ("Not", concept)]
        patterns = [(stated, subject, end) for stated in SUBJECT_LINKS for end in ends]
        for name in dict.fromkeys(t[1] for p in patterns for t in knowledge.terms.candidates(p)):
            yield Clause((kind, name, concept), ((kind, name, concept),))
        for below in self._inner_concepts_below(concept) if is_ground(concept) else ():
            yield Clause((kind, subject, concept), ((kind, subject, below),))

    def _inner_concepts_below(self, concept: Term) -> list[Term]:
        """The concepts with a link to this one, other than those that nothing leads to."""
        knowledge, catalogue = self._knowledge, self._catalogue
        known = self._inner
        if concept not in known:
            ends = [
                end
                for v in variables_of(catalogue.formula(concept))
                for end in catalogue.spellings(v)
            ]
            sources = [link[1] for end in ends for link in knowledge.incoming.get(end, ())]
            sources += [
                link[2]
                for end in ends
                for link in knowledge.outgoing.get(end, ())
                if link[0] in SYMMETRIC
            ]
            led_to = {*self._copies.concluded, *[split_copy(given)[1] for given in self._given]}
            known[concept] = [
                atom
                for atom in dict.fromkeys(_atoms(("And", *sources)) if sources else ())
                if atom in knowledge.incoming or atom in led_to
            ]
        return known[concept]


def _needs_binding(rule: Rule) -> bool:
    """The catalogue reads the other implications as plain links."""
    return len(rule.antecedents) > 1 or not is_ground(rule.term)


def _atoms(term: Term) -> Iterator[Term]:
    term, _ = split_negation(term)
    if is_connective(term):
        for part in term[1:]:
            yield from _atoms(part)
    else:
        yield term
