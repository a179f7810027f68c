"""Which of the links into one conclusion are more specific than which."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import rustworkx as rx

from pln_thrml.compile.joint.formulas import Formula, Link, Literal, conjuncts

_LEAST_CONFIDENCE = 0.5
_STRONG = 0.9 - 1e-12


class Overrides:
    def __init__(self, links: Iterable[Link]) -> None:
        """`links` are all those, directed or not, by which one antecedent may reach another."""
        self._links = links
        self._follows = cache(self._follows_from)

    def among(self, links: Sequence[Link]) -> list[list[int]]:
        """For each link, the positions of those that override it."""
        parts = [frozenset(conjuncts(link.antecedent)) for link in links]
        holders: dict[Formula, list[int]] = {}
        for position, own in enumerate(parts):
            for part in own:
                holders.setdefault(part, []).append(position)
        implied = [own.union(*[self._follows(p) & holders.keys() for p in own]) for own in parts]
        found: list[list[int]] = [[] for _ in links]
        for i, link in enumerate(links):
            if link.confidence < _LEAST_CONFIDENCE:
                continue
            rivals = {j for part in implied[i] for j in holders[part]}
            for j in range(len(links)) if link.is_own else sorted(rivals):
                reaches = parts[j] <= implied[i] and not parts[i] <= implied[j]
                is_narrower = link.is_own or parts[j] < parts[i] or reaches
                if is_narrower and not links[j].is_own and links[j].value == link.value:
                    found[j].append(i)
        return found

    @cached_property
    def _strong(self) -> tuple[rx.PyDiGraph, dict[Formula, int]]:
        edges = [
            (link.antecedent, Literal(link.variable, link.value, link.strength > 0.5))
            for link in self._links
            if max(link.strength, 1 - link.strength) >= _STRONG
        ]
        graph: rx.PyDiGraph[Formula, None] = rx.PyDiGraph()
        nodes = {end: graph.add_node(end) for end in {end for edge in edges for end in edge}}
        graph.add_edges_from_no_data([(nodes[a], nodes[b]) for a, b in edges])
        return graph, nodes

    def _follows_from(self, formula: Formula) -> set[Formula]:
        graph, nodes = self._strong
        return (
            {graph[n] for n in rx.descendants(graph, nodes[formula])} if formula in nodes else set()
        )
