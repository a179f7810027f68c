"""Upstream PLN's `Truth_*` functions: their names and the order of their arguments."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pln_thrml.conclusion import Conclusion
from pln_thrml.proofs import formulas
from pln_thrml.proofs.derived import Derived, conclude
from pln_thrml.rules.premises import check_premises
from pln_thrml.settings import Settings


class _Function(NamedTuple):
    arguments: str
    formula: Callable[..., Derived | None]
    takes_background: bool = True


def _evaluation_implication(
    background: float, a: Derived, b: Derived, c: Derived, ab: Derived, ac: Derived
) -> Derived | None:
    """`AB` is the predicate A of the argument B, which reads as the link B→A."""
    value = formulas.deduction(background, b, a, c, ab, ac)
    return value if value.step else None


TRUTH_FUNCTIONS = {
    "Truth_Deduction": _Function("A B C AB BC", formulas.deduction),
    "Truth_Induction": _Function("A B C BA BC", formulas.induction),
    "Truth_Abduction": _Function("A B C AB CB", formulas.abduction, takes_background=False),
    "Truth_ModusPonens": _Function("A AB", formulas.modus_ponens),
    "Truth_SymmetricModusPonens": _Function(
        "A AB", formulas.symmetric_modus_ponens, takes_background=False
    ),
    "Truth_Revision": _Function("X Y", formulas.revision, takes_background=False),
    "Truth_Negation": _Function("X", formulas.negation, takes_background=False),
    "Truth_inversion": _Function("B AB", formulas.heuristic_inversion, takes_background=False),
    "Truth_equivalenceToImplication": _Function(
        "A B AB", formulas.implication_of_similarity, takes_background=False
    ),
    "Truth_transitiveSimilarity": _Function("A B C AB BC", formulas.transitive_similarity),
    "Truth_evaluationImplication": _Function("A B C AB AC", _evaluation_implication),
}


def apply(name: str, premises: Sequence[Any], settings: Settings) -> Conclusion | None:
    """The sampled result, or `None` where upstream has none."""
    arguments, formula, takes_background = TRUTH_FUNCTIONS[name]
    if takes_background:
        formula = partial(formula, settings.background)
    value = formula(*[Derived(*given) for given in check_premises(premises, arguments.split())])
    return conclude([value], settings)[0] if value else None
