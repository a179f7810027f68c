"""What the statements say of each variable, worked out on demand and kept until they change.

This reads facts, base rates and `OneOf`s. Links are read in `links.py`.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Self

from pln_thrml.errors import PLNError
from pln_thrml.joint.formulas import (
    ALWAYS,
    NEVER,
    NOBODY,
    Formula,
    Gate,
    Literal,
    Variable,
    gate,
    lifted,
    negated,
    split_copy,
    variables_of,
)
from pln_thrml.joint.program import Claim, FormulaFact, Source
from pln_thrml.knowledge.connectives import is_about_subject
from pln_thrml.knowledge.evidence import pool
from pln_thrml.knowledge.guarding import Guards
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.one_ofs import OneOfs
from pln_thrml.knowledge.statements import Statement, is_connective, opposite, split_negation
from pln_thrml.knowledge.terms import (
    Term,
    as_expression,
    brief,
    is_form,
    is_ground,
    subterms,
)
from pln_thrml.knowledge.unification import Bindings, substitute, unify
from pln_thrml.truth import TruthValue, revise

LEAST_HEEDED = 0.001
"""A statement of lower confidence is absent."""
SLACK = 0.01
"""Stated probabilities may be this far from agreeing, as rounding puts them."""
CHOICE = "thrml-choice"
"""Heads a hidden variable: `(thrml-choice SIZE …)` draws which parts of a consequent hold."""


class Reader:
    def __init__(self, knowledge: Knowledge) -> None:
        """Raises `PLNError` if a `OneOf` is declared twice, or a statement names no value of it."""
        self.knowledge = knowledge
        self.stated_rates = cache(self._stated_rates)
        self._compound = lru_cache(maxsize=2**16)(self._read_compound)
        self._guards = Guards.of(knowledge)
        self._has_one_ofs = bool(knowledge.one_ofs)
        self._values = OneOfs.of(knowledge).values
        for name in knowledge.one_ofs:
            self._values(name)
        for statement in knowledge if self._has_one_ofs else ():
            self._check_values(statement)

    @classmethod
    def of(cls, knowledge: Knowledge) -> Self:
        return knowledge.views.kept(cls, lambda: cls(knowledge))

    def formula(self, term: Term) -> Formula:
        return self._compound(term) if type(term) is tuple else Literal(term)

    def variables(self) -> list[Variable]:
        """Those that ground statements name."""
        knowledge = self.knowledge
        ends = [*knowledge.incoming, *knowledge.outgoing, *knowledge.facts, *knowledge.base_rates]
        formulas = map(self.formula, filter(is_ground, ends))
        return list(dict.fromkeys([v for formula in formulas for v in variables_of(formula)]))

    def terms(self, variable: Variable) -> dict[int, Term]:
        """The term that says that a variable has each value, except for being false."""
        if type(variable) is not tuple or not self._has_one_ofs:
            return {1: variable}
        subject, concept = split_copy(variable)
        if subject is not NOBODY:
            found = self.terms(concept).items()
            return {value: ("Inheritance", subject, term) for value, term in found}
        if is_form(variable, "OneOf", 1) and (values := self._values(variable[1])):
            return {index: ("Is", variable[1], value) for index, value in enumerate(values)}
        return {1: variable}

    def size(self, variable: Variable) -> int:
        if is_choice(variable):
            return int(as_expression(split_copy(variable)[1])[1])
        return max(len(self.terms(variable)), 2) if self._has_one_ofs else 2

    def ends(self, variable: Variable) -> Sequence[Term]:
        """Every way in which a literal of the variable stands at the end of a link."""
        if type(variable) is not tuple:
            return variable, ("Not", variable)
        terms = list(self.terms(variable).values())
        return terms + [("Not", term) for term in terms]

    def facts(self, variable: Variable) -> tuple[Claim, ...]:
        """A subject's own statements are links, so a copy's facts all have variables."""
        knowledge, found = self.knowledge, []
        for value, term in self.terms(variable).items():
            statements = knowledge.about(term) if split_copy(variable)[0] is NOBODY else []
            for general in self._general_facts(term):
                statements = statements + knowledge.statements.get(general, [])
            if statements:
                found += claims(value, statements)
        return self.checked(variable, found)

    def formula_facts(self, variable: Variable) -> list[FormulaFact]:
        """The facts and base rates of the formulas in which a variable stands."""
        knowledge = self.knowledge
        if not knowledge.formulas.terms:
            return []
        found: dict[Formula, list[Claim]] = {}
        for term in self.terms(variable).values():
            for stated, atom in knowledge.formulas.candidates(term):
                bindings: Bindings = {}
                if not unify(atom, term, bindings):
                    continue
                is_rate = is_form(stated, "STV", 1)
                written = as_expression(stated)[1] if is_rate else stated
                statements = (knowledge.base_rates if is_rate else knowledge.statements)[written]
                if not is_ground(instance := substitute(written, bindings)):
                    cause = f"the parts of {brief(written)} differ in their variables"
                    raise statements[0].error(f"{cause}; write it as an Implication")
                formula = self.formula(instance)
                for claim in claims(1, statements):
                    if isinstance(formula, Gate) and formula.is_or:
                        formula, claim = negated(formula), opposed(claim)
                    found.setdefault(formula, []).append(claim)
        return [FormulaFact(formula, revised(stated)) for formula, stated in found.items()]

    def checked(self, variable: Variable, stated: Sequence[Claim]) -> tuple[Claim, ...]:
        """Refuses probabilities of a `OneOf`'s values, in one condition, that cannot sum to 1."""
        if len(stated) > 1:
            total = sum([claim.strength for claim in stated])
            if total > 1 + SLACK or (len(stated) == self.size(variable) and total < 1 - SLACK):
                name = brief(as_expression(split_copy(variable)[1])[1])
                cause = f"the probabilities of the values of {name} sum to {total:.4g}; make that 1"
                raise max(stated, key=lambda claim: claim.value).source[0].error(cause)
        return tuple(stated)

    def _general_facts(self, term: Term) -> list[Term]:
        found = self.knowledge.general_facts(term)
        if is_about_subject(term) and self.knowledge.general.terms:
            found += self.knowledge.general_facts(("Member", *term[1:]))
        return list(dict.fromkeys(found))

    def _stated_rates(self, variable: Variable) -> tuple[Claim, ...]:
        found = []
        for value, term in self.terms(variable).items() if self.knowledge.has_base_rates else ():
            belief = self.knowledge.base_rate(term)
            if belief and belief.confidence >= LEAST_HEEDED:
                source = tuple(belief.statements)
                found.append(Claim(value, belief.strength, belief.confidence, source))
        return self.checked(variable, found)

    def _read_compound(self, term: Term) -> Formula:
        if self._guards.decides(term):
            return ALWAYS if self._guards.holds(as_expression(term)) else NEVER
        term, positive = split_negation(term)
        if is_connective(term):  # a guard with no value fails under `Not` too, so that goes inside
            parts = term[1:] if positive else map(opposite, term[1:])
            return gate((term[0] == "Or") == positive, map(self.formula, parts))
        formula: Formula = Literal(term)
        if is_about_subject(term):
            formula = lifted(term[1], self.formula(term[2]))
        elif is_form(term, "Is", 2) and (values := self._values(term[1])):
            if term[2] not in values:
                raise PLNError(
                    f"{brief(term[1])} has no value {brief(term[2])}; use one of {brief(values)}"
                )
            formula = Literal(("OneOf", term[1]), values.index(term[2]))
        return formula if positive else negated(formula)

    def _check_values(self, statement: Statement) -> None:
        for term in subterms(statement.term):
            if is_form(term, "Is", 2) and is_ground(term):
                try:
                    self.formula(term)
                except PLNError as error:
                    raise statement.error(str(error)) from None


def is_choice(variable: Variable) -> bool:
    concept = split_copy(variable)[1]
    return type(concept) is tuple and concept[:1] == (CHOICE,)


def is_one_of(variable: Variable) -> bool:
    return is_form(split_copy(variable)[1], "OneOf", 1)


def claims(value: int, statements: Sequence[Statement]) -> list[Claim]:
    """The statements of one term, revised: one claim, or none if all are absent."""
    if len(statements) == 1:
        only = statements[0]
        is_heeded = only.confidence >= LEAST_HEEDED
        return [Claim(value, only.strength, only.confidence, (only,))] if is_heeded else []
    heeded = [statement for statement in statements if statement.confidence >= LEAST_HEEDED]
    if not heeded:
        return []
    belief = pool(heeded)
    return [
        Claim(
            value,
            round(belief.strength, 14),
            round(belief.confidence, 14),
            tuple(belief.statements),
        )
    ]


def opposed(claim: Claim) -> Claim:
    return claim._replace(strength=1 - claim.strength)


def revised(stated: Iterable[Claim]) -> Claim:
    """Claims of one value as one. Of those that share a statement, the more confident stands."""
    used: list[Claim] = []
    source: Source = ()
    for claim in sorted(stated, key=lambda claim: (-claim.confidence, claim.strength)):
        if set(source).isdisjoint(claim.source):
            used.append(claim)
            source += claim.source
    if len(used) == 1:
        return used[0]
    strength, confidence = revise(*[TruthValue(*claim[1:3]) for claim in used])
    return Claim(used[0].value, round(strength, 14), round(confidence, 14), source)
