"""The instances of rules, whose variables range over what the knowledge and the givens mention.

They come from the grounder that proofs use too, and may include some that evidence never reaches.
"""

from collections.abc import Collection, Iterator
from functools import cache

from pln_thrml.errors import LimitError
from pln_thrml.joint.clauses import BY_RULE, STEP, Clauses, is_second_half
from pln_thrml.joint.formulas import Variable, split_copy, variables_of
from pln_thrml.joint.links import Links, Stated
from pln_thrml.joint.said import concluded_by, detached
from pln_thrml.joint.subjects import Copies, Reach
from pln_thrml.joint.symmetry import is_one_to_one
from pln_thrml.joint.transitive import Paths, Transitive
from pln_thrml.knowledge.connectives import (
    atoms_of,
    is_about_subject,
    spelled_out,
)
from pln_thrml.knowledge.grounding import (
    MAX_LEAVES,
    WHATEVER,
    Goal,
    Grounder,
    count_leaves,
    is_overgrown,
    with_whatever,
)
from pln_thrml.knowledge.knowledge import Rule
from pln_thrml.knowledge.quantifiers import has_exists, is_closed_exists, opened
from pln_thrml.knowledge.statements import is_connective
from pln_thrml.knowledge.terms import (
    MAX_NESTING,
    Expression,
    Term,
    as_expression,
    brief,
    is_form,
    is_ground,
    is_variable,
    leaves,
)
from pln_thrml.knowledge.unification import Bindings, substitute, unify

MAX_STEPS = 2_000_000


class Binder:
    def __init__(self, links: Links, given: Collection[Variable]) -> None:
        self._links, self._reader, self._knowledge = links, links.reader, links.reader.knowledge
        self._copies = Copies.of(links)
        self._clauses = Clauses(links, given)
        self._grounder = Grounder(self._clauses.for_goal, parts_of=concluded_by)
        self._said = cache(self._instances_by_conclusion)
        self._has_exists = cache(lambda rule: has_exists(rule.antecedents))
        self._steps_before = 0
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
                if is_variable(rule.conclusion):
                    found += self._said(rule).get(term, ())
                elif not is_ground(rule.term) and unify(atom, term, bindings):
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

    def witnessed(self, term: Term) -> Term:
        """A ground formula with each `Exists` as the `Or` of its witnesses."""
        if is_closed_exists(term):
            found = [
                self.witnessed(with_whatever(witness))
                for witness in self.matches(spelled_out(opened(term)))
                if not any(map(self._clauses.is_only_usual, atoms_of(witness)))
            ]
            return "Or", *found
        if is_connective(term) or is_form(term, "Not", 1):
            return term[0], *map(self.witnessed, term[1:])
        return term

    def _is_spent(self) -> bool:
        return self._grounder.steps > self._steps_before + MAX_STEPS

    def _check(self, rule: Term, overgrown: object) -> None:
        if overgrown or self._is_spent():
            terms = f"{MAX_NESTING} levels or {MAX_LEAVES:,} symbols in a term"
            limit = terms if overgrown else f"{MAX_STEPS:,} steps"
            raise LimitError(f"grounding {brief(rule)} passes the limit of {limit}; narrow it")

    def _instances(self, rule: Rule, bindings: Bindings) -> Iterator[Stated]:
        for antecedent, consequent in self._bound_ends(rule, bindings):
            link = self._links.instance(rule, antecedent, consequent)
            if not (self._links.is_symmetric(link) and is_one_to_one(rule)):
                yield link

    def _instances_by_conclusion(self, rule: Rule) -> dict[Term, list[Stated]]:
        """All those of a rule whose consequent is a variable."""
        found: dict[Term, list[Stated]] = {}
        for antecedent, said in self._bound_ends(rule, {}):
            if WHATEVER in leaves(said):
                statement = self._knowledge.statements[rule.term][0]
                raise statement.error(f"this concludes {brief(said)}, with a variable for the _")
            conditions, consequent = detached(said)
            link = self._links.instance(rule, ("And", antecedent, *conditions), consequent)
            for atom in atoms_of(consequent):
                found.setdefault(atom, []).append(link)
        return found

    def _bound_ends(self, rule: Rule, bindings: Bindings) -> Iterator[tuple[Term, Term]]:
        """The antecedent and the consequent of each instance."""
        binding, absent, consequent = substitute(tuple(self._clauses.ends(rule)), bindings)
        pattern, needs_witnesses = ("And", *binding), self._has_exists(rule)
        for answer in self._antecedents(rule, pattern, bindings):
            antecedent, concluded = answer, consequent
            if absent or not is_ground((answer, consequent)):
                if any(map(self._clauses.is_only_usual, atoms_of(answer))):
                    continue
                unify(pattern, answer, bound := Bindings())
                denials = self._denials(rule, substitute(absent, bound))
                antecedent = with_whatever((*as_expression(answer), *denials))
                concluded = with_whatever(substitute(consequent, bound))
            self._grounder.steps += 4 + (size := count_leaves(answer))
            self._check(rule.term, is_overgrown(answer, size))
            yield self.witnessed(antecedent) if needs_witnesses else antecedent, concluded

    def _denials(self, rule: Rule, absent: Expression) -> Iterator[Term]:
        """Each instance of each pattern is denied. A usual rate always applies, so needs none."""
        is_usual = is_second_half(rule, self._knowledge.statements) and not is_connective(
            rule.conclusion
        )
        for pattern in absent:
            matches = [] if is_usual else list(filter(is_ground, self.matches(pattern, rule.term)))
            yield from (("Not", match) for match in matches or [WHATEVER])

    def _antecedents(self, rule: Rule, pattern: Term, bindings: Bindings) -> list[Term]:
        if is_ground(pattern):
            return [pattern]
        if (shape := self._clauses.transitive(rule)) and not is_about_subject(shape.whole):
            others = {k: v for k, v in bindings.items() if k not in (shape.start, shape.end)}
            if paths := self._paths(shape._replace(whole=substitute(shape.whole, others))):
                middles = paths.between(bindings[shape.start], bindings[shape.end])
                return [substitute(pattern, {shape.middle: middle}) for middle in middles]
        if is_form(pattern, "And", 1):  # which spares the grounder a table
            return [("And", match) for match in self.matches(pattern[1], rule.term)]
        return self.matches(pattern, rule.term)

    def _paths_of(self, shape: Transitive) -> Paths | None:
        """`None` if some step holds for all values of a variable."""
        steps = []
        for _, step in self.matches((STEP, shape.whole)):
            if not is_ground(step):
                return None
            unify(shape.whole, step, ends := Bindings())
            steps.append((ends[shape.start], ends[shape.end]))
        return Paths(steps)

    def _reach_by_rules(self, subject: Term) -> Reach:
        """The concepts that rules and givens may put in a subject's copy, and all beyond."""
        answers = self.matches((BY_RULE, ("Inheritance", subject, "$concept")))
        terms = [term for _, term in answers]
        if not all(map(is_ground, terms)):
            return self._copies.reach(self._reader.variables())
        found = [v for term in terms for v in variables_of(self._reader.formula(term))]
        given = self._clauses.given_of.get(subject, [])
        causes = self._copies.usual_causes(given)
        return self._copies.spread([*causes, *[split_copy(variable)[1] for variable in found]])
