"""The factors of a group of symmetric links, some of whose members directed links conclude.

Such a member follows its directed links where they fire, and the symmetric ones where they do
not. For that the group is written as conditional tables, with those members first.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Floats, log
from pln_thrml.compile.joint.builder import Builder
from pln_thrml.compile.joint.catalogue import Catalogue
from pln_thrml.compile.joint.conclusions import Conclusions
from pln_thrml.compile.joint.formulas import Link, Note, Variable, in_copy, split_copy
from pln_thrml.compile.joint.loops import Loops, Piece
from pln_thrml.compile.joint.pairs import PairTable, base_distribution
from pln_thrml.compile.joint.relevance import Group
from pln_thrml.graph import Table
from pln_thrml.graph.elimination import eliminate
from pln_thrml.graph.ordering import Width, elimination_order

_WIDTH = Width(neighbours=14, entries=2**22)


class Edge(NamedTuple):
    """Symmetric links that the model keeps."""

    ends: tuple[Variable, Variable]
    table: PairTable


class GroupTables:
    def __init__(self, catalogue: Catalogue, group: Group, terminals: Sequence[Variable]) -> None:
        """The first terminal is the question, or the nearest to it."""
        self._catalogue, self._group = catalogue, group
        self._loops = Loops(catalogue, group.component)
        self._pieces = self._loops.pieces([self._number(variable) for variable in terminals])
        self._anchor = self._number(terminals[0])
        self.notes: list[Note] = self._loops.notes
        self.reduced = self._loops.reduced
        self.edges = [
            Edge((self._variable(a), self._variable(b)), self._loops.table((a, b)))
            for piece in self._pieces
            for a, b in piece.pairs
        ]

    def add(
        self,
        builder: Builder,
        conclusions: Conclusions,
        leading: dict[Variable, Sequence[Link]],
    ) -> None:
        """`leading` holds the members that must come first, in order, with the links into each."""
        first = [self._number(variable) for variable in leading]
        root = first[0] if first else self._anchor
        tables = list(self._outward(root))
        if len(first) > 1 and (directed := self._directed([table for table, _ in tables], first)):
            for numbers, table in directed:
                *parents, child = map(self._variable, numbers)
                otherwise = (
                    builder.helper("otherwise", table.shape[-1]) if leading.get(child) else child
                )
                builder.conditional([*parents, otherwise], table)
                if otherwise != child:
                    conclusions.add(child, leading[child], self._rate(numbers[-1]), otherwise)
            return
        for position, ((members, values), is_directed) in enumerate(tables):
            scope = list(map(self._variable, members))
            if not position and leading.get(scope[0]):
                conclusions.add(scope[0], leading[scope[0]], self._rate(root))
            elif is_directed:
                builder.conditional(scope, np.exp(values[0]))
            else:
                builder.factor(scope, values[0])
        # Too many to condition on, so each counts as evidence that would alone set its member.
        for number, (variable, links) in list(zip(first, leading.items(), strict=True))[1:]:
            if links:
                rate = self._rate(number)
                conclusions.add(claimed := builder.helper("claimed", len(rate)), links, rate)
                builder.factor([variable, claimed], log(np.diag(_inverse(rate))))

    def _outward(self, root: int) -> Iterator[tuple[Table, bool]]:
        """The root's base rate, then each piece given the member by which it is entered."""
        yield Table([root], log(self._rate(root))[None]), True
        touching: dict[int, list[Piece]] = {}
        for piece in self._pieces:
            for number in {number for ends in piece.pairs for number in ends}:
                touching.setdefault(number, []).append(piece)
        seen = {root}
        for entry in (order := [root]):
            for piece in touching.get(entry, ()):
                if not (new := sorted({number for ends in piece.pairs for number in ends} - seen)):
                    continue
                seen.update(new)
                order += new
                if piece.tables:
                    yield from ((table, False) for table in piece.tables)
                    yield Table([entry], log(_inverse(self._rate(entry)))[None]), False
                else:
                    joint = self._loops.table(piece.pairs[0]).joint
                    joint = joint if entry < new[0] else joint.T
                    totals = joint.sum(axis=1, keepdims=True)
                    rows = np.where(totals > 0, joint * _inverse(totals), self._rate(new[0]))
                    yield Table([entry, *new], log(rows)[None]), True

    def _directed(self, tables: list[Table], first: list[int]) -> list[tuple[list[int], Floats]]:
        """Each member's family and table, or none if they would be too wide."""
        numbers = sorted({number for table in tables for number in table.nodes})
        values = {number: len(self._rate(number)) for number in numbers}
        scopes = [table.nodes for table in tables]
        order = elimination_order(numbers, scopes, values, _WIDTH, last=first[::-1])  # type: ignore[arg-type]
        if list(order)[len(numbers) - len(first) :] != first[::-1]:
            return []
        separators = {number: sorted(around) for number, around in order.items()}
        found = []
        for number, table in zip(order, eliminate(tables, separators)[0], strict=True):
            rows = np.moveaxis(table[0], 0, -1)
            rows = np.where(rows.any(axis=-1, keepdims=True), rows, self._rate(number))
            found.append(([*separators[number], number], rows))
        return found

    def _number(self, variable: Variable) -> int:
        return self._group.component.numbers[split_copy(variable)[1]]

    def _variable(self, number: int) -> Variable:
        return in_copy(self._group.subject, self._group.component.members[number])

    def _rate(self, number: int) -> Floats:
        return base_distribution(self._catalogue, self._group.component.members[number])


def _inverse(probabilities: Floats) -> Floats:
    inverse: Floats = (probabilities > 0) / np.maximum(probabilities, 1e-300)
    return inverse
