"""The instances of rules, whose variables range over what the knowledge and the givens mention.

This offers clauses to the grounder that proofs use too. They are generous: a premise without
variables is taken as shown, and whether evidence truly reaches it is settled later.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property

from pln_thrml.errors import LimitError
from pln_thrml.joint.formulas import Variable, split_copy, variables_of
from pln_thrml.joint.links import Links, Stated, ends_of
from pln_thrml.joint.outline import Outline
from pln_thrml.joint.subjects import Copies, Reach
from pln_thrml.joint.symmetry import is_one_to_one
from pln_thrml.joint.transitive import Paths, Transitive, as_transitive
from pln_thrml.knowledge.connectives import (
    SUBJECT_LINKS,
    atoms_of,
    conjuncts_of,
    is_about_subject,
    spelled_out,
)
from pln_thrml.knowledge.grounding import (
    MAX_LEAVES,
    WHATEVER,
    Clause,
    Goal,
    Grounder,
    count_leaves,
    is_overgrown,
)
from pln_thrml.knowledge.knowledge import Rule
from pln_thrml.knowledge.statements import SYMMETRIC, Statement, is_connective
from pln_thrml.knowledge.terms import (
    MAX_NESTING,
    Expression,
    Term,
    brief,
    is_form,
    is_ground,
    is_variable,
    show,
)
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify, variables

MAX_STEPS = 2_000_000

_STEP = "thrml-step"
"""Wraps a goal that is to be shown by anything but a transitive rule."""
_BY_RULE = "thrml-by-rule"
"""Wraps a goal that is to be shown by a rule, a fact with variables or a given."""
_NAMED = "thrml-named"
"""Wraps a goal that holds if it is stated, or if a rule joins it to something that is."""
_LEADS = "thrml-leads"
"""`(thrml-leads A B)` holds if concept links lead from A to B."""


class Binder:
    def __init__(self, links: Links, given: Collection[Variable]) -> None:
        self._links, self._reader, self._knowledge = links, links.reader, links.reader.knowledge
        self._copies, self._outline = Copies.of(links), Outline.of(self._knowledge)
        self._given = [term for v in given for term in self._reader.terms(v).values()]
        self._given_of: dict[Term, list[Variable]] = {}
        for subject, concept in map(split_copy, given):
            self._given_of.setdefault(subject, []).append(concept)
        self._grounder = Grounder(self._clauses)
        self._steps_before = 0
        self._ends = cache(lambda rule: tuple(map(spelled_out, ends_of(rule))))
        self._transitive = cache(as_transitive)
        self._paths = cache(self._paths_of)
        self.reach_by_rules = cache(self._reach_by_rules)

    def renew_budget(self) -> None:
        self._steps_before = self._grounder.steps

    def instances_into(self, variable: Variable) -> list[Stated]:
        """The directed instances of rules with variables that conclude a variable."""
        found: list[Stated] = []
        concluding = self._knowledge.concluding
        for term in self._reader.terms(variable).values() if concluding.terms else ():
            for rule, atom in concluding.candidates(term):
                bindings: Bindings = {}
                if not is_ground(rule.term) and unify(atom, term, bindings):
                    found += self._instances(rule, bindings)
        return found

    def matches(self, pattern: Term, rule: Term | None = None) -> list[Goal]:
        """The instances of a spelled-out pattern that evidence may reach.

        Raises:
            LimitError: Grounding takes too many steps, or builds endless terms.
        """
        grounder = self._grounder
        answers = grounder.want(pattern)
        grounder.run(lambda: self._is_spent() or grounder.overgrown)
        self._check(grounder.overgrown or grounder.last_rule or rule or pattern, grounder.overgrown)
        return list(answers)

    def _is_spent(self) -> bool:
        return self._grounder.steps > self._steps_before + MAX_STEPS

    def _check(self, rule: Term, overgrown: object) -> None:
        if overgrown or self._is_spent():
            terms = f"{MAX_NESTING} levels or {MAX_LEAVES:,} symbols in a term"
            limit = terms if overgrown else f"{MAX_STEPS:,} steps"
            raise LimitError(f"grounding {brief(rule)} passes the limit of {limit}; narrow it")

    def _instances(self, rule: Rule, bindings: Bindings) -> Iterator[Stated]:
        ends = substitute(self._ends(rule), bindings)
        for answer in self._antecedents(rule, ends[0], bindings):
            instance = answer, ends[1]
            if not is_ground(instance):
                if any(map(self._is_only_usual, atoms_of(answer))):
                    continue
                unify(ends[0], answer, bound := Bindings())
                instance = answer, substitute(ends[1], bound)
                instance = substitute(instance, dict.fromkeys(variables(instance), WHATEVER))
            self._grounder.steps += 4 + (size := count_leaves(instance[0]))
            self._check(rule.term, is_overgrown(instance[0], size))
            link = self._links.instance(rule, *instance)
            if not (self._links.is_symmetric(link) and is_one_to_one(rule)):
                yield link

    def _antecedents(self, rule: Rule, pattern: Term, bindings: Bindings) -> list[Term]:
        if is_ground(pattern):
            return [pattern]
        if (shape := self._transitive(rule)) and not is_about_subject(shape.whole):
            others = {k: v for k, v in bindings.items() if k not in (shape.start, shape.end)}
            if paths := self._paths(shape._replace(whole=substitute(shape.whole, others))):
                middles = paths.between(bindings[shape.start], bindings[shape.end])
                return [substitute(pattern, {shape.middle: middle}) for middle in middles]
        return self.matches(pattern, rule.term)

    def _paths_of(self, shape: Transitive) -> Paths | None:
        """`None` if some step holds for all values of a variable."""
        steps = []
        for _, step in self.matches((_STEP, shape.whole)):
            if not is_ground(step):
                return None
            unify(shape.whole, step, ends := Bindings())
            steps.append((ends[shape.start], ends[shape.end]))
        return Paths(steps)

    def _is_only_usual(self, atom: Term) -> bool:
        """A base rate holds of whoever is named, but is no evidence that there is anyone."""
        if is_ground(atom) or self._knowledge.general_facts(atom):
            return False
        return is_about_subject(atom) or bool(self._general_rates(atom))

    def _general_rates(self, pattern: Term) -> list[Term]:
        keys = self._knowledge.generalising(("STV", pattern))
        return [key[1] for key in keys if is_form(key, "STV", 1)]

    def _reach_by_rules(self, subject: Term) -> Reach:
        """The concepts that rules and givens may put in a subject's copy, and all beyond."""
        answers = self.matches((_BY_RULE, ("Inheritance", subject, "$concept")))
        terms = [term for _, term in answers]
        if not all(map(is_ground, terms)):
            return self._copies.reach(self._reader.variables())
        found = [v for term in terms for v in variables_of(self._reader.formula(term))]
        given = self._given_of.get(subject, [])
        causes = self._copies.usual_causes(given)
        return self._copies.spread([*causes, *[split_copy(variable)[1] for variable in found]])

    def _clauses(self, goal: Term) -> Iterable[Clause]:
        if is_ground(goal):
            return [Clause(goal)]
        if is_form(goal, "Not", 1):
            return [Clause(goal, goal[1:])]
        if is_connective(goal):
            if goal[0] == "Or":
                return [Clause(goal, (part,)) for part in goal[1:]]
            return [Clause(goal, self._premises(goal[1:]))]
        if is_form(goal, _LEADS, 2):
            return self._led_to(goal[1])
        if is_form(goal, _NAMED, 1):
            return _wrapped(_NAMED, self._by_mention(goal[1]))
        if is_form(goal, _BY_RULE, 1):
            return _wrapped(_BY_RULE, [*self._by_rules(goal[1]), *self._by_paths(goal[1])])
        if is_form(goal, _STEP, 1):
            return _wrapped(_STEP, [*self._by_rules(goal[1]), *self._by_statements(goal[1])])
        return [*self._by_rules(goal), *self._by_paths(goal), *self._by_statements(goal)]

    def _premises(self, parts: Expression) -> tuple[Term, ...]:
        """What is affirmed binds the variables, stated relations before derived ones."""
        affirmed = [part for part in parts if not is_form(part, "Not", 1)]
        bound = set(variables(tuple(affirmed)))
        denied = [part for part in parts if not bound.issuperset(variables(part))]
        if len(open_parts := [part for part in affirmed if not is_ground(part)]) > 1:
            is_derived = self._knowledge.concluding.has_candidates
            open_parts.sort(key=lambda part: (is_derived(part), show(renamed(part))))
        return *open_parts, *denied

    def _by_rules(self, pattern: Term) -> Iterator[Clause]:
        knowledge = self._knowledge
        for rule, atom in knowledge.concluding.candidates(pattern):
            if not self._transitive(rule) and not _is_second_half(rule, knowledge.statements):
                yield Clause(atom, self._ends(rule)[:1], rule=rule.term)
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
            shape = self._transitive(rule)
            if shape and unify(shape.whole, pattern, bindings := Bindings()):
                if is_ground(substitute(shape.end, bindings)):
                    yield Clause(shape.whole, (shape.second, (_STEP, shape.first)), rule=rule.term)
                else:
                    yield Clause(shape.whole, (shape.first, (_STEP, shape.second)), rule=rule.term)

    def _by_statements(self, pattern: Term) -> Iterator[Clause]:
        if is_about_subject(pattern):
            _, subject, concept = pattern
            in_copies = self._concepts_of if is_ground(subject) else self._subjects_of
            yield from in_copies(subject, concept)
            return
        yield from map(Clause, self._knowledge.terms.candidates(pattern))
        yield from map(Clause, self._outline.named.candidates(pattern))
        for general in self._general_rates(pattern):
            yield Clause(general, rule=general)
            if not is_variable(general):
                yield Clause(general, ((_NAMED, general),), rule=general)
        if is_form(pattern, "Is", 2):
            for name in self._knowledge.one_ofs:
                yield from map(Clause, self._reader.terms(("OneOf", name)).values())

    def _by_mention(self, pattern: Term) -> Iterator[Clause]:
        """So a base rate with variables ranges over the things that observations speak of."""
        yield from map(Clause, [*self._knowledge.terms.candidates(pattern), *self._given])
        for rule, premise in self._outline.premises.candidates(pattern):
            antecedent, consequent = self._ends(rule)
            parts = conjuncts_of(antecedent)
            others = [part for part in parts if part != premise and not is_form(part, "Not", 1)]
            if set(variables(premise)) <= set(variables(tuple(others))):
                yield Clause(premise, tuple(others), rule=rule.term)
            for conclusion in atoms_of(consequent):
                if not is_ground(conclusion):
                    yield Clause(premise, ((_NAMED, conclusion), *others), rule=rule.term)

    def _concepts_of(self, subject: Term, concept: Term) -> Iterator[Clause]:
        copies = self._copies
        reach, beyond, *_ = copies.of_subject(subject)
        given = self._given_of.get(subject, [])
        beyond = {**beyond, **copies.spread(copies.usual_causes(given))} if given else beyond
        members = [member for found in copies.components(beyond) for member in found.members]
        premises = filter(copies.has_usual_rate, self._outline.concepts_in_premises)
        for found in dict.fromkeys([*reach, *beyond, *members, *premises]):
            for term in self._reader.terms(found).values():
                if term != subject:
                    yield Clause(("Inheritance", subject, term))
        by_rule = _BY_RULE, ("Inheritance", subject, "$from")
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


def _wrapped(wrapper: str, clauses: Iterable[Clause]) -> list[Clause]:
    return [clause._replace(head=(wrapper, clause.head)) for clause in clauses]


def _is_second_half(rule: Rule, statements: dict[Term, list[Statement]]) -> bool:
    return all(statement.is_otherwise for statement in statements[rule.term])
