"""The ways to prove a link from a path of links: deduction, induction, abduction and inversion.

All orders of combining n links take n³ steps. Here a derived link always has one end in common
with the goal, and grows by one stated link at a time, which takes n.
"""

from collections.abc import Callable, Iterator
from functools import partial

from pln_thrml.knowledge.grounding import Clause
from pln_thrml.knowledge.terms import Term
from pln_thrml.proofs import formulas
from pln_thrml.proofs.derived import Derived

DIRECT = " direct"
"""`(DIRECT, link)` is the goal of proving a link without a path. No symbol holds a space."""
PART = " part"
"""`(PART, paths, x, y)` is the goal of proving x→y within `paths`."""

_FEW_TERMS = 12  # among more than these, links grow only from the goal's first end


def same(value: Derived) -> Derived:
    return value


class Paths:
    def __init__(
        self,
        goal: Term,
        links: list[Term],
        rate: Callable[[Term], formulas.Rate],
        background: float,
    ) -> None:
        self._kind, self._first, self._last = goal
        self._rate, self._background = rate, background
        self._links = {link[1:] for link in links}
        self._links |= {(y, x) for kind, x, y in links if kind in ("Equivalence", "Similarity")}
        self._around: dict[Term, dict[Term, None]] = {self._first: {}, self._last: {}}
        for _, x, y in links:
            self._around.setdefault(x, {})[y] = self._around.setdefault(y, {})[x] = None
        self._few = len(self._around) <= _FEW_TERMS
        self.goal = self._part(self._first, self._last)

    def clauses(self, goal: Term) -> Iterator[Clause]:
        x, y = goal[2:]
        rate, part = self._rate, self._part
        if (x, y) in self._links:
            yield Clause(goal, ((DIRECT, (self._kind, x, y)),), same)
        if self._kind != "Similarity" and (self._few or (y, x) in self._links):
            reverse = part(y, x) if self._few else (DIRECT, (self._kind, y, x))
            yield Clause(goal, (reverse,), partial(formulas.inversion, rate(y), rate(x)))
        for w in self._middles(x, y):
            rates = self._background, rate(x), rate(w), rate(y)
            xw, wy = part(x, w), part(w, y)
            if self._kind == "Similarity":
                yield Clause(goal, (xw, wy), partial(formulas.transitive_similarity, *rates))
                continue
            if self._few or (w, y) in self._links:
                yield Clause(goal, (xw, wy), partial(formulas.deduction, *rates))
                if self._few or w in self._around[x]:
                    yield Clause(goal, (part(w, x), wy), partial(formulas.induction, *rates))
            if self._few or (y, w) in self._links:
                yield Clause(goal, (xw, part(y, w)), partial(formulas.abduction, *rates))

    def _part(self, x: Term, y: Term) -> Term:
        return PART, self, x, y

    def _middles(self, x: Term, y: Term) -> list[Term]:
        ends = self._first, self._last
        middles: dict[Term, None] = {}
        if x == self._first or (self._few and x == self._last):
            middles |= self._around[y]
        if self._few and y in ends:
            middles |= self._around[x]
        return [w for w in middles if w not in ends]
