"""What cannot hold in a knowledge base, and what is unlikely to mean what its author meant."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pln_thrml.errors import ImpossibleError
from pln_thrml.graph.cycles import strong_components
from pln_thrml.joint.causal_order import steps_of
from pln_thrml.joint.couplings import couple
from pln_thrml.joint.formulas import Literal, Variable, conjuncts, negated
from pln_thrml.joint.links import Links
from pln_thrml.joint.notes import THINNED
from pln_thrml.joint.program import Link
from pln_thrml.joint.questions import query
from pln_thrml.joint.reading import SLACK, is_one_of
from pln_thrml.joint.symmetry import Component, Symmetry
from pln_thrml.knowledge.guards import guards_in, is_unsupported
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import SYMMETRIC, Statement
from pln_thrml.knowledge.store import paused_collector
from pln_thrml.knowledge.terms import brief, is_form, is_ground
from pln_thrml.progress import progress
from pln_thrml.settings import DEFAULTS

_FAR_APART = 0.5
_CONFIDENT = 0.5
_WEAK, _STRONG = 0.25, 0.5
_OFF = 0.05
MAX_CYCLE_ASKED = 10
"""Converses are read back by asking, which is only quick on a cycle of so few propositions."""

_WEAK_LINK = (
    "this weak link counts as a cause, though it may be meant as evidence against; if it is,"
    " write (Not …) as its consequent, write Inheritance, or state a base rate"
)


class Finding(NamedTuple):
    problem: str
    statements: list[Statement]

    def __str__(self) -> str:
        if not self.statements:
            return self.problem
        return "\n  ".join([f"{self.problem}:", *map(str, self.statements)])


@paused_collector()
def check(knowledge: Knowledge) -> list[Finding]:
    """Raises `PLNError` for what no question could get past, such as a faulty `OneOf`."""
    links = Links.of(knowledge)
    variables = links.reader.variables()
    findings = [*_weak_rules(links), *_unsupported(knowledge)]
    for variable in variables:
        links.reader.facts(variable)
        findings += _contradictions(links, variable)
        findings += _weak_links(links, variable)
    findings += _converses(knowledge, [k for v in variables for k in links.into(v).links])
    symmetry = Symmetry.of(knowledge)
    rated = filter(links.rates.of, variables)
    for component in dict.fromkeys(symmetry.component(variable, links) for variable in rated):
        findings += _misfits(component) if component else ()
    distinct = {(problem, tuple(sorted(set(found), key=_place))) for problem, found in findings}
    ordered = [Finding(problem, list(found)) for problem, found in distinct]
    return sorted(ordered, key=lambda finding: (_place(finding.statements[0]), str(finding)))


def _place(statement: Statement) -> tuple[str, int, str]:
    return str(statement.source), statement.line, str(statement)


def _contradictions(links: Links, variable: Variable) -> Iterator[Finding]:
    """Confident statements that put one probability far apart, however each is spelled."""
    knowledge = links.reader.knowledge
    claims: dict[tuple[object, int], list[tuple[float, Statement]]] = {}
    for value, term in links.reader.terms(variable).items():
        for kind, table in ("facts", knowledge.statements), ("base rates", knowledge.base_rates):
            claims[kind, value] = [(found.strength, found) for found in table.get(term, ())]
    for kind, antecedent, consequent, statements in links.stated_into(variable):
        if isinstance(consequent, Literal):
            entries = claims.setdefault(((antecedent, kind in SYMMETRIC), consequent.value), [])
            entries += [
                (s.strength if consequent.positive else 1 - s.strength, s) for s in statements
            ]
    for (condition, _), entries in claims.items():
        confident = [entry for entry in entries if entry[1].confidence >= _CONFIDENT]
        strengths = [strength for strength, _ in confident]
        if strengths and max(strengths) - min(strengths) > _FAR_APART:
            name = condition if isinstance(condition, str) else "links"
            yield Finding(f"these {name} contradict each other", [found for _, found in confident])


def _weak_links(links: Links, variable: Variable) -> Iterator[Finding]:
    """Alone such a link reads back either way. It matters where a stronger one fires with it."""
    found, otherwise = links.into(variable)
    if not found or otherwise or is_one_of(variable) or links.rates.of(variable):
        return
    strong = [link for link in found if link.strength >= _STRONG]
    has_rules = links.reader.knowledge.concluding.has_candidates(variable)
    for link in found:
        is_cause = not (link.is_statistic or link.is_denial or link.choices)
        if is_cause and DEFAULTS.background < link.strength < _WEAK:
            rival = next((other for other in strong if _may_fire_together(link, other)), None)
            if rival or (has_rules and not strong):
                yield Finding(_WEAK_LINK, list(link.source))


def _may_fire_together(weak: Link, strong: Link) -> bool:
    """Unless they exclude each other, or the weak one has more conditions and so overrides."""
    own, other = set(conjuncts(weak.antecedent)), set(conjuncts(strong.antecedent))
    values = {part.variable: part for part in own if isinstance(part, Literal) and part.positive}
    differs = any(
        isinstance(part, Literal) and part.positive and values.get(part.variable, part) != part
        for part in other
    )
    return not (differs or other <= own or any(negated(part) in own for part in other))


def _weak_rules(links: Links) -> Iterator[Finding]:
    knowledge = links.reader.knowledge
    for rule, atom in knowledge.concluding.terms:
        statements = knowledge.statements[rule.term]
        is_weak = all(DEFAULTS.background < s.strength < _WEAK for s in statements)
        if not is_weak or not rule.positive or is_ground(rule.term) or is_form(atom, "Is", 2):
            continue
        others = [other.term for other, _ in knowledge.concluding.candidates(atom)]
        stated = [s for term in others for s in knowledge.statements[term]]
        has_usual = any(s.is_otherwise or is_form(s.expression[1], "Not", 1) for s in stated)
        has_rate = knowledge.generalising(("STV", atom)) or links.rates.of(atom)
        if not has_usual and not has_rate and any(s.strength >= _STRONG for s in stated):
            yield Finding(_WEAK_LINK, statements)


def _unsupported(knowledge: Knowledge) -> Iterator[Finding]:
    for rule, _ in knowledge.concluding.terms:
        for guard in filter(is_unsupported, guards_in(("And", *rule.antecedents))):
            problem = f"{brief(guard)} is not supported, so a question that needs this is refused"
            yield Finding(problem, knowledge.statements[rule.term])


def _converses(knowledge: Knowledge, links: Sequence[Link]) -> Iterator[Finding]:
    """Links both ways are causes that add up, so each may give more than its strength."""
    plain = {
        (link.antecedent.variable, link.head): link
        for link in links
        if isinstance(link.antecedent, Literal) and link.source[0].expression[0] == "Implication"
        if link.antecedent.positive and not link.is_denial and not link.choices
    }
    pairs = [(link, plain[b, a]) for (a, b), link in plain.items() if (b, a) in plain and a != b]
    cycles = strong_components(steps_of(links)) if pairs else []
    small = {variable for cycle in cycles if len(cycle) <= MAX_CYCLE_ASKED for variable in cycle}
    for link, converse in progress([p for p in pairs if p[0].head in small], doing="checking"):
        try:
            held = query(knowledge, link.source[0].term, [], DEFAULTS).conclusion.strength
        except ImpossibleError:
            continue
        if abs(held - link.strength) > _OFF:
            problem = (
                f"these converses are causes of each other, and {link.strength:.3g} reads back as"
                f" {held:.3g}; to state a table, give one end a base rate"
            )
            yield Finding(problem, [*link.source, *converse.source])


def _misfits(component: Component) -> Iterator[Finding]:
    if component.left_out:
        left_out = [statement for tie in component.left_out for statement in tie.source]
        yield Finding(f"these links are {THINNED}", left_out)
    for block in progress(component.blocks_joining(component.members), doing="checking"):
        held = couple(block, DEFAULTS).strengths
        missed = [
            tie for tie, s in zip(block.ties, held, strict=True) if abs(tie.strength - s) > SLACK
        ]
        statements = [statement for tie in missed for statement in tie.source]
        if missed and len(block.ties) == 1:
            rates = [
                statement for found in block.rates for rate in found for statement in rate.source
            ]
            yield Finding(
                "the link and the base rates at its ends cannot all hold", statements + rates
            )
        elif missed:
            yield Finding("these links contradict each other or their base rates", statements)
