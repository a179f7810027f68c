"""The cycles of a directed graph whose nodes are any hashable values."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

import rustworkx as rx

_Node = TypeVar("_Node", bound=Hashable)


def strong_components(steps: Iterable[tuple[_Node, _Node]]) -> list[list[_Node]]:
    """The nodes, grouped by leading to each other. No step leads to an earlier group."""
    numbers: dict[_Node, int] = {}
    edges = [
        (numbers.setdefault(start, len(numbers)), numbers.setdefault(end, len(numbers)))
        for start, end in steps
    ]
    graph: rx.PyDiGraph[None, None] = rx.PyDiGraph()
    graph.extend_from_edge_list(edges)
    nodes = list(numbers)
    last_first = rx.strongly_connected_components(graph)
    return [[nodes[number] for number in group] for group in reversed(last_first)]


def cycle_numbers(steps: Iterable[tuple[_Node, _Node]]) -> dict[_Node, int]:
    """A number for each node that lies on a cycle, the same for those that lead to each other."""
    steps = list(steps)
    loops = {start for start, end in steps if start == end}
    return {
        node: number
        for number, group in enumerate(strong_components(steps))
        if len(group) > 1 or group[0] in loops
        for node in group
    }
