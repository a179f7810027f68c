"""What comes before what: the order in which facts are fitted, and in which members are drawn."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pln_thrml.graph.cycles import strong_components
from pln_thrml.joint.formulas import Formula, Literal, Variable, variables_of
from pln_thrml.joint.program import Group, Link

Step = tuple[Variable, Variable]


class Condensed(NamedTuple):
    """A graph with each cycle drawn together into one node, numbered with causes first."""

    numbers: dict[Variable, int]
    parents: list[set[int]]


def steps_of(links: Iterable[Link]) -> list[Step]:
    return [(parent, link.head) for link in links for parent in variables_of(link.antecedent)]


def steps_within(groups: Iterable[Group]) -> list[Step]:
    """The members of a group all bear on each other, as those of a cycle do."""
    return [
        (member, group.members[place - 1])
        for group in groups
        for place, member in enumerate(group.members)
    ]


def condensed(steps: Sequence[Step], lone: Iterable[Variable] = ()) -> Condensed:
    components = strong_components([*steps, *[(variable, variable) for variable in lone]])
    numbers = {variable: number for number, found in enumerate(components) for variable in found}
    parents: list[set[int]] = [set() for _ in components]
    for start, end in steps:
        if numbers[start] != numbers[end]:
            parents[numbers[end]].add(numbers[start])
    return Condensed(numbers, parents)


def depths(graph: Condensed, counted: Collection[int]) -> list[int]:
    """For each node, the most `counted` nodes on any path that leads to it."""
    found: list[int] = []
    for parents in graph.parents:
        found.append(max([found[parent] + (parent in counted) for parent in parents], default=0))
    return found


def fact_levels(facts: Sequence[Formula], steps: Sequence[Step]) -> list[int]:
    """For each fact, its turn: one after all the facts whose causes are a part of its own."""
    graph = condensed(steps, [variable for fact in facts for variable in variables_of(fact)])
    places = [[graph.numbers[variable] for variable in variables_of(fact)] for fact in facts]
    if all(isinstance(fact, Literal) for fact in facts):
        found = depths(graph, {place for (place,) in places})
        return [found[place] for (place,) in places]
    upstream: list[int] = []  # sets of nodes, as bits
    for number, parents in enumerate(graph.parents):
        upstream.append(_union([1 << number, *[upstream[parent] for parent in parents]]))
    causes = [_union([upstream[place] for place in fact]) for fact in places]
    levels: dict[int, int] = {}
    for own in sorted(set(causes), key=int.bit_count):
        earlier = [level for other, level in levels.items() if other | own == own]
        levels[own] = max(earlier, default=-1) + 1
    return [levels[own] for own in causes]


def _union(sets: Iterable[int]) -> int:
    union = 0
    for bits in sets:
        union |= bits
    return union
