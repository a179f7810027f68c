"""What cannot hold in a knowledge base, or would be set aside in every question."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import rustworkx as rx

from pln_thrml.compile.joint.catalogue import Catalogue
from pln_thrml.compile.joint.formulas import Formula, Link, Variable, variables_of
from pln_thrml.compile.joint.loops import Loops
from pln_thrml.compile.joint.symmetry import Component, Pair, Symmetry
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import SYMMETRIC, Statement, split_negation
from pln_thrml.knowledge.store import paused_collector
from pln_thrml.progress import progress

_FAR_APART = 0.5
_CONFIDENT = 0.5
_MOST_TRIANGLES = 2000


class Finding(NamedTuple):
    problem: str
    statements: list[Statement]

    def __str__(self) -> str:
        return "\n  ".join([f"{self.problem}:", *map(str, self.statements)])


@paused_collector()
def check(knowledge: Knowledge) -> list[Finding]:
    """Raises `PLNError` for what no question could get past, such as a faulty `OneOf`."""
    catalogue = Catalogue.of(knowledge)
    variables = catalogue.variables()
    links = {variable: catalogue.links_into(variable) for variable in variables}
    findings = list(_cycles(links))
    for variable in variables:
        findings += _contradictions(catalogue, variable, links[variable])
    symmetry = Symmetry.of(catalogue)
    for component in dict.fromkeys(symmetry.component(v, catalogue) for v in variables):
        findings += _misfits(catalogue, component) if component else ()
    ordered = [Finding(problem, sorted(set(found), key=_place)) for problem, found in findings]
    return sorted(ordered, key=lambda finding: _place(finding.statements[0]))


def _place(statement: Statement) -> tuple[str, int, str]:
    return str(statement.source), statement.line, str(statement)


def _cycles(links: dict[Variable, list[Link]]) -> Iterator[Finding]:
    graph: rx.PyDiGraph[Variable, Link] = rx.PyDiGraph()
    nodes = {variable: graph.add_node(variable) for variable in links}
    for link in [link for found in links.values() for link in found]:
        for parent in variables_of(link.antecedent):
            if link.confidence and link.statements[0].term[0] not in SYMMETRIC and parent in nodes:
                graph.add_edge(nodes[parent], nodes[link.variable], link)
    for members in map(set, rx.strongly_connected_components(graph)):
        inside = [link for a in members for _, b, link in graph.out_edges(a) if b in members]
        if inside:
            problem = "these links form a cycle, so a question sets some of them aside"
            yield Finding(problem, [statement for link in inside for statement in link.statements])


def _contradictions(
    catalogue: Catalogue, variable: Variable, links: list[Link]
) -> Iterator[Finding]:
    """Confident statements that put one probability far apart, however each is spelled."""
    knowledge = catalogue.knowledge
    claims: dict[tuple[Formula | str, int], list[tuple[float, Statement]]] = {}
    for value, term in catalogue.propositions(variable).items():
        for kind, table in ("facts", knowledge.statements), ("base rates", knowledge.base_rates):
            claims[kind, value] = [(found.strength, found) for found in table.get(term, ())]
    for link in links:
        for found in knowledge.about(link.statements[0].term):
            strength = found.strength if split_negation(found.term[2])[1] else 1 - found.strength
            claims.setdefault((link.antecedent, link.value), []).append((strength, found))
    for (source, _), entries in claims.items():
        confident = [entry for entry in entries if entry[1].confidence >= _CONFIDENT]
        strengths = [strength for strength, _ in confident]
        if strengths and max(strengths) - min(strengths) > _FAR_APART:
            name = source if isinstance(source, str) else "links"
            yield Finding(f"these {name} contradict each other", [found for _, found in confident])
    if len(catalogue.propositions(variable)) > 1:
        for stated in catalogue.facts(variable), catalogue.base_rates(variable), links:
            catalogue.check_totals(variable, stated)


def _misfits(catalogue: Catalogue, component: Component) -> Iterator[Finding]:
    loops = Loops(catalogue, component)
    for ends in progress(component.pairs(), doing="checking"):
        if (table := loops.table(ends)).conflict:
            members = [component.members[number] for number in ends]
            rates = [
                s for m in members for rate in catalogue.base_rates(m) for s in rate.statements
            ]
            yield Finding(table.conflict, [*table.statements, *rates])
    for block in {id(block): block for block in component.blocks.values()}.values():
        whole = loops.can_fit(block)
        for loop in (
            [block] if whole else progress(list(islice(_triangles(block), _MOST_TRIANGLES)))
        ):
            if loops.fit(loop) is None:
                statements = [found for ends in loop for found in loops.table(ends).statements]
                yield Finding("these links contradict each other", statements)


def _triangles(block: list[Pair]) -> Iterator[list[Pair]]:
    above: dict[int, set[int]] = {}
    for a, b in block:
        above.setdefault(a, set()).add(b)
    for a, b in block:
        yield from ([(a, b), (a, c), (b, c)] for c in sorted(above[a] & above.get(b, set())))
