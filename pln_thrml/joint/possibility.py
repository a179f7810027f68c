"""Givens that cannot hold.

A link of strength 0 or 1 leaves a little open, so that a fact can overrule it. Givens may not do
so by themselves, so they are tried on the same model with its links closed.
"""

from collections.abc import Sequence

from pln_thrml.errors import ImpossibleError
from pln_thrml.graph.marginals import needed_tables, sum_out
from pln_thrml.graph.ordering import Width
from pln_thrml.joint.formulas import Formula, conjuncts, negated
from pln_thrml.joint.model import Model, clamp
from pln_thrml.joint.orient import orient
from pln_thrml.joint.program import Link, Program, Tie
from pln_thrml.joint.tabulate import tabulate
from pln_thrml.knowledge.statements import is_link
from pln_thrml.knowledge.terms import Term, brief

_WIDTH = Width(neighbours=14, entries=2**22)
_MOST_GIVENS_TRIED = 30


class Possibility:
    def __init__(self, model: Model, watched: Sequence[Formula]) -> None:
        oriented = model.oriented
        self._certain = [
            formula if claim.strength else negated(formula)
            for level in oriented.levels
            for formula, claim, _ in level
            if claim.confidence == 1 and claim.strength in (0, 1)
        ]
        self._open, self._closed = model.tabulated, None
        if self._certain or has_certain_links(oriented.program):
            closed = orient(oriented.program, oriented.assumptions._replace(are_links_open=False))
            self._closed = tabulate(closed, model.couplings, [*watched, *self._certain])

    def check(self, givens: Sequence[Formula]) -> None:
        """Raises `ImpossibleError` for what only closed links rule out. The rest shows later."""
        if self._closed and not self._allows(givens):
            raise ImpossibleError("what is given has probability 0")

    def blame(self, terms: Sequence[Term], givens: Sequence[Formula]) -> ImpossibleError:
        """An error that names only the givens without which the rest would be possible."""
        blamed = list(range(len(terms)))
        for place in list(blamed) if len(blamed) <= _MOST_GIVENS_TRIED else ():
            others = [
                part for other in blamed if other != place for part in conjuncts(givens[other])
            ]
            if not self._allows(others):
                blamed.remove(place)
        return impossible([terms[place] for place in blamed])

    def _allows(self, givens: Sequence[Formula]) -> bool:
        """As far as summing out finds. In a wide graph that is only what goes wrong locally."""
        tabulated = self._closed or self._open
        try:
            graph = clamp(tabulated.graph, tabulated, [*givens, *self._certain])
            (tables,) = needed_tables(graph, [[]])
            sum_out(tables, (), _WIDTH)
        except ImpossibleError:
            return False
        return True


def has_certain_links(program: Program) -> bool:
    """Whether some link leaves open what it states to be impossible."""
    return any(
        isinstance(claim, Link | Tie) or is_link(claim.source[0].term)
        for _, claim in program.claims()
        if claim.confidence < 1 and claim.strength in (0, 1)
    )


def impossible(givens: Sequence[Term]) -> ImpossibleError:
    if not givens:
        return ImpossibleError(
            "the subjects and the statements of confidence 1 cannot all hold; weaken one"
        )
    names = brief(("given", *givens))
    return ImpossibleError(f"{names} is impossible: the knowledge gives that probability 0")
