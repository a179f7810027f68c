"""No evidence, no claim; and nothing supports itself."""

from collections.abc import Iterable, Sequence

import rustworkx as rx

from pln_thrml.compile.joint.formulas import (
    NOBODY,
    Link,
    Literal,
    Note,
    Variable,
    is_reached,
    split_copy,
    variables_of,
)
from pln_thrml.compile.joint.relevance import Group, Relevant
from pln_thrml.knowledge.terms import show


class Oriented:
    """The links that fire and are free of cycles, among the variables that matter.

    Attributes:
        links: Those into each variable, with the variables in the order of their names.
        distances: How far each reached variable lies from the evidence.
        groups: The variables of `links` in each group of symmetric links.
    """

    def __init__(self, relevant: Relevant, asked: Sequence[Variable]) -> None:
        self.relevant, self.notes = relevant, list(relevant.notes)
        self.subjects = {v: None for f in relevant.subjects.values() for v in variables_of(f)}
        self._members: dict[Group | None, list[Variable]] = {}
        for variable, group in relevant.groups.items():
            self._members.setdefault(group, []).append(variable)
        self.distances = self._measure()
        self.links = {variable: self._firing(variable) for variable in relevant.links}
        self._break_cycles()
        self.links = {v: self.links[v] for v in sorted(self._needed(asked), key=show)}
        self.groups: dict[Group, list[Variable]] = {}
        for variable, links in self.links.items():
            if len(links) > 1:
                links.sort(key=_in_a_fixed_order)
            if variable in relevant.groups:
                self.groups.setdefault(relevant.groups[variable], []).append(variable)

    def graph(self, merge_groups: bool = False) -> tuple[rx.PyDiGraph, dict[Variable, int]]:
        """The directed links as a graph, and each variable's node in it."""
        graph: rx.PyDiGraph[Variable, None] = rx.PyDiGraph()
        nodes = dict(zip(self.links, graph.add_nodes_from(list(self.links)), strict=True))
        if merge_groups:
            firsts: dict[Group, int] = {}
            for variable, group in self.relevant.groups.items():
                if variable in nodes:
                    nodes[variable] = firsts.setdefault(group, nodes[variable])
        graph.add_edges_from_no_data(
            [
                (nodes[parent], nodes[variable])
                for variable, links in self.links.items()
                for link in links
                for parent in variables_of(link.antecedent)
            ]
        )
        return graph, nodes

    def _measure(self) -> dict[Variable, int]:
        """Breadth first from the facts, then from the givens, then from the base rates."""
        relevant, users = self.relevant, dict[Variable, list[Link]]()
        for links in relevant.links.values():
            for link in links:
                for variable in variables_of(link.antecedent):
                    users.setdefault(variable, []).append(link)
        rated = (
            variable
            for variable in relevant.links
            if relevant.catalogue.base_rates(variable) and split_copy(variable)[0] is NOBODY
        )
        distances: dict[Variable, int] = {}
        unopened, distance = dict(self._members), 0
        for sources in [*relevant.facts, *self.subjects], relevant.given, rated:
            following: Iterable[Variable] = sources
            while layer := {v: distance for v in following if v not in distances}:
                distances |= layer
                distance += 1
                following = [
                    link.variable
                    for variable in layer
                    for link in users.get(variable, ())
                    if type(link.antecedent) is Literal
                    or is_reached(link.antecedent, distances.__contains__)
                ]
                for variable in layer if unopened else ():
                    following += unopened.pop(relevant.groups.get(variable), ())
        return distances

    def _firing(self, variable: Variable) -> list[Link]:
        firing = []
        for link in self.relevant.links[variable]:
            if not is_reached(link.antecedent, self.distances.__contains__):
                self.notes.append(Note(link.statements, "no evidence reaches its antecedent"))
            elif variable in self.subjects:
                self.notes.append(Note(link.statements, "it concludes the subject, which is given"))
            else:
                firing.append(link)
        return firing

    def _break_cycles(self) -> None:
        graph, _ = self.graph()
        if rx.is_directed_acyclic_graph(graph):
            return
        for nodes in rx.strongly_connected_components(graph):
            cycle = {graph[node] for node in nodes}
            for variable in cycle:
                links, self.links[variable] = self.links[variable], []
                for link in links:
                    inside = cycle.intersection(variables_of(link.antecedent))
                    if all(self.distances[other] < self.distances[variable] for other in inside):
                        self.links[variable].append(link)
                    else:
                        reason = "it lies on a cycle, and leads no further from the evidence"
                        self.notes.append(Note(link.statements, reason))

    def _needed(self, asked: Sequence[Variable]) -> set[Variable]:
        """The causes of what is asked or given, and of the facts that are connected to it."""
        relevant = self.relevant
        needed = self._causes([*asked, *relevant.given])
        soft = [
            v for v in relevant.facts if v not in needed and (self.links[v] or v in relevant.groups)
        ]
        if not soft:
            return needed
        self.links = {variable: self.links[variable] for variable in self._causes([*needed, *soft])}
        graph, nodes = self.graph(merge_groups=True)
        touched = {nodes[variable] for variable in asked}
        near = set().union(*[c for c in rx.weakly_connected_components(graph) if c & touched])
        return needed | {variable for variable in self.links if nodes[variable] in near}

    def _causes(self, variables: Iterable[Variable]) -> set[Variable]:
        relevant, found, pending = self.relevant, set(), list(variables)
        unopened = dict(self._members)
        while pending:
            if (variable := pending.pop()) not in found:
                found.add(variable)
                for link in self.links[variable]:
                    pending += variables_of(link.antecedent)
                if (subject := split_copy(variable)[0]) is not NOBODY:
                    pending += variables_of(relevant.subjects[subject])
                if members := unopened.pop(relevant.groups.get(variable), None):
                    pending += [member for member in members if self.links[member]]
        return found


def _in_a_fixed_order(link: Link) -> tuple[object, ...]:
    """So that the order of the statements never changes the graph."""
    numbers = link.value, link.strength, link.confidence
    return repr(link.antecedent), numbers, show(link.statements[0].term)
