"""Reading links: which are symmetric, which act on a conclusion, and which give a usual rate."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, Self

from pln_thrml.arrays import MAX_VALUES
from pln_thrml.joint.base_rates import BaseRates, one_way
from pln_thrml.joint.formulas import (
    ALWAYS,
    NOBODY,
    Formula,
    Literal,
    Variable,
    negated,
    sort_key,
    split_copy,
)
from pln_thrml.joint.program import Claim, Link
from pln_thrml.joint.reading import CHOICE, Reader, claims, opposed, revised
from pln_thrml.knowledge.knowledge import Knowledge, Rule, is_plain, unnested
from pln_thrml.knowledge.statements import SYMMETRIC, Statement
from pln_thrml.knowledge.terms import Expression, Term, is_ground


class Stated(NamedTuple):
    """A link without variables, in one direction, before its statements are revised."""

    kind: str
    antecedent: Formula
    consequent: Formula
    statements: Sequence[Statement]


class Into(NamedTuple):
    """The directed links into a variable, and the usual rates that second halves give it."""

    links: tuple[Link, ...] = ()
    otherwise: tuple[Claim, ...] = ()


class Links:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.rates = reader, BaseRates(reader)
        self.into = cache(self._into)
        """For a variable, what the ground links say. A `Member` holds only in a copy."""
        self.choices: dict[Variable, tuple[Claim, ...]] = {}
        """The chances of the values of each hidden draw that has been met."""

    @classmethod
    def of(cls, knowledge: Knowledge) -> Self:
        return knowledge.views.kept(cls, lambda: cls(Reader.of(knowledge)))

    def stated_into(self, variable: Variable) -> list[Stated]:
        """The ground links that conclude a variable, apart from symmetric ones and `Member`s."""
        knowledge, formula = self.reader.knowledge, self.reader.formula
        found = []
        for end in self.reader.ends(variable) if split_copy(variable)[0] is NOBODY else ():
            for link in knowledge.incoming.get(end, ()):
                if link[0] != "Member" and link in knowledge.statements and is_plain(link):
                    statements = knowledge.statements[link]
                    found.append(Stated(link[0], formula(link[1]), formula(end), statements))
            for link in self._mutual_from(end):
                statements = knowledge.statements.get(link, [])
                found.append(Stated(link[0], formula(link[2]), formula(end), statements))
        for term in self.reader.terms(variable).values() if knowledge.concluding.terms else ():
            for rule, atom in knowledge.concluding.candidates(term):
                if atom == term and rule.term[0] != "Member" and is_ground(rule.term):
                    found.append(self.instance(rule, *ends_of(rule)))
        if self.rates.of(variable):
            return [link for link in found if not self.is_symmetric(link)]
        return found

    def stated_from(self, end: Term, with_members: bool = False) -> list[Stated]:
        """The directed ground links whose antecedent is written `end`, apart from nested ones."""
        knowledge, formula = self.reader.knowledge, self.reader.formula
        ends = [(link, link[2]) for link in knowledge.outgoing.get(end, ())]
        for link in knowledge.incoming.get(end, ()) if knowledge.mutual_count else ():
            if link[0] in SYMMETRIC:
                ends.append((link, link[1]))
        found = [
            Stated(link[0], formula(end), formula(other), knowledge.statements[link])
            for link, other in ends
            if link in knowledge.statements and not unnested(link)[0]
            if with_members or link[0] != "Member"
        ]
        if knowledge.has_base_rates:
            return [link for link in found if not self.is_symmetric(link)]
        return found

    def instance(self, rule: Rule, antecedent: Term, consequent: Term) -> Stated:
        statements, formula = self.reader.knowledge.statements[rule.term], self.reader.formula
        _, innermost, _ = unnested(rule.term)
        kind = "Implication" if rule.conclusion == innermost else innermost[0]
        return Stated(kind, formula(antecedent), formula(consequent), statements)

    def is_symmetric(self, link: Stated) -> bool:
        """Whether its ends are two propositions with base rates, outside the copies."""
        first, second = link.antecedent, link.consequent
        if not isinstance(first, Literal) or not isinstance(second, Literal):
            return False
        ends = first.variable, second.variable
        if ends[0] == ends[1] or any(split_copy(end)[0] is not NOBODY for end in ends):
            return False
        return link.kind != "Member" and all(map(self.rates.of, ends))

    def read(self, variable: Variable, stated: Iterable[Stated]) -> Into:
        """Revise the spellings of each link, and sort the second halves from the others."""
        groups: dict[tuple[str, Formula, Formula, bool], list[Statement]] = {}
        for kind, antecedent, consequent, statements in stated:
            for statement in statements:
                is_half = statement.is_otherwise and isinstance(consequent, Literal)
                key = _KINDS.get(kind, kind), antecedent, consequent, is_half
                groups.setdefault(key, []).append(statement)
        links: list[Link] = []
        halves: dict[int, list[Claim]] = {}
        for (kind, antecedent, consequent, is_half), statements in groups.items():
            for claim in claims(1, statements):
                claim = one_way(claim) if kind in SYMMETRIC else claim
                if not isinstance(consequent, Literal):
                    links += self.parts(variable, antecedent, consequent, claim)
                    continue
                _, value, positive = consequent
                claim = claim if positive else opposed(claim)
                if is_half or _has_first_half(kind, antecedent, consequent, groups):
                    halves.setdefault(value, []).append(claim._replace(value=value))
                else:
                    is_statistic = kind in ("Inheritance", "Similarity")
                    links.append(
                        Link(antecedent, variable, value, *claim[1:], is_statistic, not positive)
                    )
        if len(links) > 1:
            links.sort(key=lambda link: (sort_key(link.antecedent), link[2:5], link.is_statistic))
            self._check_rows(variable, links)
        otherwise = [revised(halves[value]) for value in sorted(halves)]
        return Into(tuple(links), self.reader.checked(variable, otherwise))

    def parts(
        self, variable: Variable, antecedent: Formula, consequent: Formula, claim: Claim
    ) -> Iterator[Link]:
        """The links into `variable` that an `And` or `Or` as a consequent stands for.

        One hidden draw says whether the whole acts, so the parts of an `And` hold together.
        Another picks the one part of each `Or` that holds.
        """
        name = sort_key(antecedent), sort_key(consequent), claim.strength, claim.confidence
        self.choices[acts := (CHOICE, 2, *name)] = (claim,)
        pending: list[tuple[Formula, tuple[Literal, ...]]] = [(consequent, (Literal(acts),))]
        for number, (part, choices) in enumerate(pending):
            if isinstance(part, Literal):
                if part.variable == variable:
                    certain = float(part.positive), claim.confidence, claim.source
                    yield Link(
                        antecedent,
                        variable,
                        part.value,
                        *certain,
                        False,
                        not part.positive,
                        choices,
                    )
            elif not part.is_or:
                pending += [(inner, choices) for inner in part.parts]
            elif (count := len(part.parts)) > MAX_VALUES:
                cause = f"this Or has {count:,} parts, and the limit is {MAX_VALUES}"
                raise claim.source[0].error(f"{cause}; conclude fewer")
            else:
                even = [Claim(value, 1 / count, 1.0, ()) for value in range(count)]
                self.choices[picks := (CHOICE, count, number, *name)] = tuple(even)
                for value, inner in enumerate(part.parts):
                    pending.append((inner, (*choices, Literal(picks, value))))

    def from_conjunctions(self, variable: Variable) -> list[Link]:
        """The links by which the `And`s that are facts make a part true."""
        found: list[Link] = []
        for formula, claim in self.reader.formula_facts(variable):
            parts = formula.parts if not isinstance(formula, Literal) else (formula,)
            if all(isinstance(part, Literal) and part.positive for part in parts):
                found += self.parts(variable, ALWAYS, formula, claim)
        return found

    def _into(self, variable: Variable) -> Into:
        stated = self.stated_into(variable)
        return self.read(variable, stated) if stated else Into()

    def _mutual_from(self, end: Term) -> list[Expression]:
        """A hub has many links out, so they are only read if the knowledge has any of this kind."""
        knowledge = self.reader.knowledge
        links = knowledge.outgoing.get(end, ()) if knowledge.mutual_count else ()
        return [link for link in links if link[0] in SYMMETRIC and is_plain(link)]

    def _check_rows(self, variable: Variable, links: Sequence[Link]) -> None:
        rows: dict[Formula, dict[int, Claim]] = {}
        for link in links if len(self.reader.terms(variable)) > 1 else ():
            if not link.choices:
                rows.setdefault(link.antecedent, {})[link.value] = Claim(*link[2:6])
        for row in rows.values():
            self.reader.checked(variable, list(row.values()))


_KINDS = {"Member": "Inheritance"} | dict.fromkeys(SYMMETRIC - {"Equivalence"}, "Similarity")


def ends_of(rule: Rule) -> tuple[Term, Term]:
    """A rule's antecedent and consequent."""
    antecedent = ("And", *rule.antecedents) if rule.antecedents[1:] else rule.antecedents[0]
    return antecedent, rule.conclusion if rule.positive else ("Not", rule.conclusion)


def _has_first_half(
    kind: str,
    antecedent: Formula,
    consequent: Formula,
    others: dict[tuple[str, Formula, Formula, bool], list[Statement]],
) -> bool:
    """Whether a link from `(Not A)` stands beside one from `A`."""
    if not isinstance(antecedent, Literal) or antecedent.positive or kind in SYMMETRIC:
        return False
    keys = [(kind, negated(antecedent), end, False) for end in (consequent, negated(consequent))]
    return any(claims(1, others[key]) for key in keys if key in others)
