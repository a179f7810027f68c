"""What the knowledge says of each variable, worked out on demand and kept until it changes."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import Self

import numpy as np

from pln_thrml.arrays import Floats, normalised
from pln_thrml.compile.joint.formulas import (
    NOBODY,
    Fact,
    Formula,
    Gate,
    Link,
    Literal,
    Variable,
    lifted,
    negated,
    split_copy,
    variables_of,
)
from pln_thrml.errors import PLNError
from pln_thrml.knowledge.evidence import Belief, pool
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import SYMMETRIC, is_connective, split_negation
from pln_thrml.knowledge.terms import Term, brief, is_form, is_ground, show, subterms
from pln_thrml.rules.chains import both_of_similarity

SLACK = 0.01
"""Stated probabilities may be this far from agreeing, as rounding puts them."""
SUBJECT_LINKS = ("Inheritance", "Member")


class Catalogue:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.base_rates = cache(self._base_rates)
        self.links_into = cache(self._links_into)
        self.links_from = cache(self._links_from)
        self._compound = lru_cache(maxsize=2**16)(self._read_compound)
        self._values: dict[Term, Term] = {}
        for name, declarations in knowledge.one_ofs.items():
            self._values[name] = min([found.term[2] for found in declarations], key=show)
            if any(set(found.term[2]) != set(self._values[name]) for found in declarations):
                raise declarations[-1].error(f"{brief(name)} has two OneOfs that differ; keep one")
        for statement in knowledge if self._values else ():
            for term in subterms(statement.term):
                if is_form(term, "Is", 2) and is_ground(term):
                    try:
                        self.formula(term)
                    except PLNError as error:
                        raise statement.error(str(error)) from None

    @classmethod
    def of(cls, knowledge: Knowledge) -> Self:
        return knowledge.views.kept(cls, lambda: cls(knowledge))

    def formula(self, term: Term) -> Formula:
        return self._compound(term) if type(term) is tuple else Literal(term)

    def _read_compound(self, term: Term) -> Formula:
        term, positive = split_negation(term)
        formula: Formula = Literal(term)
        if is_connective(term) and not self._stands_alone(term):
            formula = Gate(term[0] == "Or", tuple(map(self.formula, term[1:])))
        elif type(term) is tuple and len(term) == 3 and term[0] in SUBJECT_LINKS:
            formula = lifted(term[1], self.formula(term[2]))
        elif is_form(term, "Is", 2) and (values := self._values.get(term[1])):
            if term[2] not in values:
                raise PLNError(
                    f"{brief(term[1])} has no value {brief(term[2])}; use one of {brief(values)}"
                )
            formula = Literal(("OneOf", term[1]), values.index(term[2]))
        return formula if positive else negated(formula)

    def variables(self) -> list[Variable]:
        """Those that ground statements name."""
        knowledge = self.knowledge
        ends = [*knowledge.incoming, *knowledge.outgoing, *knowledge.facts, *knowledge.base_rates]
        formulas = map(self.formula, filter(is_ground, ends))
        return list(dict.fromkeys([v for formula in formulas for v in variables_of(formula)]))

    def propositions(self, variable: Variable) -> dict[int, Term]:
        """The term that says that a variable has each value, except for a spin's being false."""
        if type(variable) is not tuple:
            return {1: variable}
        subject, concept = split_copy(variable)
        if subject is not NOBODY:
            found = self.propositions(concept).items()
            return {value: ("Inheritance", subject, term) for value, term in found}
        if is_form(variable, "OneOf", 1) and (values := self._values.get(variable[1])):
            return {index: ("Is", variable[1], value) for index, value in enumerate(values)}
        return {1: variable}

    def size(self, variable: Variable) -> int:
        return max(len(self.propositions(variable)), 2) if self._values else 2

    def spellings(self, variable: Variable) -> Sequence[Term]:
        """Every way in which a literal of the variable stands at the end of a link."""
        if type(variable) is not tuple:
            return variable, ("Not", variable)
        subject, concept = split_copy(variable)
        if subject is NOBODY:
            terms = list(self.propositions(variable).values())
        else:
            terms = [(k, subject, end) for k in SUBJECT_LINKS for end in self.spellings(concept)]
        return terms + [("Not", term) for term in terms]

    def facts(self, variable: Variable) -> list[Fact]:
        """A subject's own statements are links, so a copy's facts all have variables."""
        knowledge, found = self.knowledge, []
        for value, term in self.propositions(variable).items():
            statements = knowledge.about(term) if split_copy(variable)[0] is NOBODY else []
            for general in knowledge.general_facts(term):
                statements = statements + knowledge.statements.get(general, [])
            if statements:
                found.append(Fact(value, *pool(statements)))
        return found

    def distribution(self, variable: Variable, stated: Sequence[Fact], background: float) -> Floats:
        """P(each value). Values with no stated probability share what remains."""
        if len(self.propositions(variable)) == 1:
            strength = stated[0].strength if stated else background
            return np.array([1 - strength, strength])
        self.check_totals(variable, stated)
        rest = max(1 - sum([fact.strength for fact in stated]), 0)
        found = np.full(self.size(variable), rest / max(self.size(variable) - len(stated), 1))
        found[[fact.value for fact in stated]] = [fact.strength for fact in stated]
        return normalised(found)

    def check_totals(self, variable: Variable, stated: Sequence[Fact] | Sequence[Link]) -> None:
        """Refuse probabilities of a `OneOf`'s values, in one condition, that cannot sum to 1."""
        rows: dict[Formula | None, dict[int, Fact | Link]] = {}
        for entry in stated if len(self.propositions(variable)) > 1 else ():
            condition = entry.antecedent if isinstance(entry, Link) else None
            rows.setdefault(condition, {})[entry.value] = entry
        for row in rows.values():
            total = sum([entry.strength for entry in row.values()])
            if total > 1 + SLACK or (len(row) == self.size(variable) and total < 1 - SLACK):
                name = brief(split_copy(variable)[1][1])
                cause = f"the probabilities of the values of {name} sum to {total:.4g}; make that 1"
                raise row[max(row)].statements[0].error(cause)

    def _links_into(self, variable: Variable) -> list[Link]:
        """The directed ground links that conclude a variable, apart from nested ones."""
        found = []
        for end in self.spellings(variable):
            for term in self.knowledge.incoming.get(end, ()):
                found += self._directed(term, term[1], end)
            for term in self.knowledge.outgoing.get(end, ()):
                if term[0] in SYMMETRIC:
                    found += self._directed(term, term[2], end)
        return found

    def link(self, antecedent: Term, consequent: Term, belief: Belief) -> list[Link]:
        """One link, or none if the consequent is not a literal."""
        literal = self.formula(consequent)
        if not isinstance(literal, Literal):
            return []
        strength = belief.strength if literal.positive else 1 - belief.strength
        return [Link(self.formula(antecedent), *literal[:2], strength, *belief[1:])]

    def symmetric_ends(self, term: Term) -> tuple[Literal, Literal] | None:
        """The ends of a stated link, if they are two variables with base rates."""
        ends = []
        for end in term[2], term[1]:
            literal = self.formula(end)
            if not isinstance(literal, Literal) or not self.base_rates(literal.variable):
                return None
            if split_copy(literal.variable)[0] is not NOBODY:
                return None
            ends.append(literal)
        is_stated = any(found.confidence for found in self.knowledge.statements.get(term, ()))
        return (ends[1], ends[0]) if is_stated and ends[0].variable != ends[1].variable else None

    def _directed(self, term: Term, antecedent: Term, consequent: Term) -> list[Link]:
        statements = self.knowledge.statements.get(term)
        if not statements or (self.knowledge.has_base_rates and self.symmetric_ends(term)):
            return []
        if term[0] not in SYMMETRIC:
            return self.link(antecedent, consequent, pool(statements))
        if term[1] != antecedent and (term[0], term[2], term[1]) in self.knowledge.statements:
            return []  # its mirror image stands for both
        belief = pool(self.knowledge.about(term))
        strength = both_of_similarity(1.0, 1.0, belief.strength)
        return self.link(antecedent, consequent, belief._replace(strength=strength))

    def _links_from(self, variable: Variable) -> list[Link]:
        """The directed ground links, apart from nested ones, whose antecedent holds a variable."""
        knowledge = self.knowledge
        forward = [
            term for end in self.spellings(variable) for term in knowledge.outgoing.get(end, ())
        ]
        found = []
        for term in dict.fromkeys(forward + self.compound_uses.get(variable, [])):
            found += self._directed(term, term[1], term[2])
        for end in self.spellings(variable):
            for term in knowledge.incoming.get(end, ()):
                if term[0] in SYMMETRIC:
                    found += self._directed(term, end, term[1])
        return found

    @cached_property
    def compound_uses(self) -> dict[Variable, list[Term]]:
        uses: dict[Variable, list[Term]] = {}
        for term in filter(is_ground, self.knowledge.compound):
            for variable in variables_of(self.formula(term[1])):
                uses.setdefault(variable, []).append(term)
        return uses

    def _base_rates(self, variable: Variable) -> list[Fact]:
        """Within a copy, a concept has its usual base rate."""
        if not self.knowledge.has_base_rates:
            return []
        return list(self._rates_of(variable)) or (
            [] if (parts := split_copy(variable))[0] is NOBODY else self.base_rates(parts[1])
        )

    def _rates_of(self, variable: Variable) -> Iterator[Fact]:
        for value, term in self.propositions(variable).items():
            if (belief := self.knowledge.base_rate(term)) and belief.confidence:
                yield Fact(value, *belief)

    def _stands_alone(self, connective: Term) -> bool:
        """An `And` or `Or` that is itself stated or concluded is a proposition like any other."""
        return connective in self.knowledge.statements or any(
            term[0] not in SYMMETRIC for term in self.knowledge.incoming.get(connective, ())
        )
