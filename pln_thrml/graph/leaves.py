"""Leaves: the nodes that follow from their parents, and on which nothing downstream bears.

A leaf's directed table sums to 1, so leaving it out changes no other node. It can be drawn
afterwards, or skipped if nobody asks about it.
"""

from collections.abc import Collection
from typing import NamedTuple, TypeAlias

from pln_thrml.graph.factor_graph import Structure

Place: TypeAlias = tuple[int, int]
"""A factor's group, and its row there."""


class Peeled(NamedTuple):
    leaves: dict[Place, list[int]]
    """The nodes of each leaf's table, with children before their parents."""
    constraints: dict[Place, list[int]]
    """The nodes of every other factor, without those that are clamped."""
    free: list[int]
    """The nodes that are neither leaves nor clamped."""
    wanted: set[int]
    """The nodes that were wanted, and the parent of each of them that is a leaf."""


def peel_leaves(structure: Structure, wanted: Collection[int] = ()) -> Peeled:
    """Take off leaves until there are none.

    A node whose marginal is `wanted` only comes off if it has at most one parent, because then
    its marginal follows from the parent's alone.
    """
    wanted = set(wanted)
    scopes: dict[Place, list[int]] = {}
    own_table: dict[int, Place] = {}
    uses = [0] * structure.size
    for group, (nodes, _, is_directed) in enumerate(structure.scopes()):
        for row, scope in enumerate(nodes.tolist()):
            scopes[group, row] = scope
            if is_directed:
                own_table[scope[-1]] = group, row
            for node in scope:
                uses[node] += 1
    clamped = structure.clamped
    for node in clamped:
        own_table.pop(node, None)

    leaves = {}
    ready = [node for node in own_table if uses[node] == 1]
    while ready:
        place = own_table[ready.pop()]
        *parents, child = scopes[place]
        if child in wanted:
            if len(parents) > 1:
                continue
            wanted.update(parents)
        leaves[place] = scopes.pop(place)
        for parent in parents:
            uses[parent] -= 1
            if uses[parent] == 1 and parent in own_table:
                ready.append(parent)
    if clamped:
        scopes = {at: [node for node in scopes[at] if node not in clamped] for at in scopes}
    settled = clamped.union([scope[-1] for scope in leaves.values()])
    free = [node for node in range(structure.size) if node not in settled]
    return Peeled(leaves, scopes, free, wanted)
