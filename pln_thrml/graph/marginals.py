"""Reducing a set of factors to the few nodes that are still of interest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile

from pln_thrml.graph.elimination import eliminate
from pln_thrml.graph.factor_graph import FactorGraph, Factors, Table
from pln_thrml.graph.ordering import Width, elimination_order


def sizes_of(tables: Sequence[Table]) -> dict[int, int]:
    """How many values each node of some tables has."""
    return {
        node: size
        for table in tables
        for node, size in zip(table.nodes, table.values.shape[1:], strict=True)
    }


def renumbered(tables: Sequence[Table]) -> tuple[list[Table], dict[int, int]]:
    """The same tables over the nodes 0, 1, 2 …, and the new number of each old one."""
    numbers = {node: number for number, node in enumerate(sorted(sizes_of(tables)))}
    return [Table([numbers[n] for n in table.nodes], table.values) for table in tables], numbers


def sum_out(tables: Sequence[Table], kept: Collection[int], width: Width) -> list[Table]:
    """Tables with the same marginal on the `kept` nodes, and as few others as `width` allows."""
    tables, numbers = renumbered(tables)
    old, sizes = list(numbers), sizes_of(tables)
    last = [number for number, node in enumerate(old) if node in kept]
    values = [sizes[number] for number in range(len(old))]
    order = elimination_order(range(len(old)), [t.nodes for t in tables], values, width, last)
    summed = takewhile(lambda number: old[number] not in kept, order)
    _, rest = eliminate(tables, {number: sorted(order[number]) for number in summed})
    return [Table([old[number] for number in table.nodes], table.values) for table in rest]


def needed_tables(graph: FactorGraph, turns: Iterable[Sequence[int]]) -> Iterator[list[Table]]:
    """For each set of nodes in turn, the tables that bear on it and on no earlier set.

    A directed table bears on nothing until its own node does. The tables have the clamps applied.
    """
    own: dict[int, tuple[Factors, int]] = {}
    tables: list[Table] = []
    for group in graph.factors:
        for row, child in enumerate(group.nodes[:, -1].tolist()):
            if group.directed and child not in graph.clamped:
                own[child] = group, row
            else:
                tables.append(group.row(row))
    for nodes in turns:
        pending = [*nodes, *[node for table in tables for node in table.nodes]]
        while pending:
            if (node := pending.pop()) in own:
                group, row = own.pop(node)
                tables.append(group.row(row))
                pending += tables[-1].nodes[:-1]
        yield [table.given(graph.clamped) for table in tables]
        tables = []
