"""Results and counts as a person reads them."""

import math
from collections.abc import Mapping, Sequence

from pln_thrml.knowledge.terms import Term, show
from pln_thrml_ext.operations.session import Remarks


def results_text(results: Sequence[Term], remarks: Remarks) -> str:
    """In MeTTa's brackets, unless an operation has worded them."""
    if (wording := remarks.wordings.get(tuple(results))) is not None:
        return str(wording)
    return f"[{', '.join(_rounded(result, remarks.stderrs) for result in results)}]"


def count_text(count: int) -> str:
    return f"Read {count:,} statement{'s' * (count != 1)}"


def _rounded(term: Term, stderrs: Mapping[Term, float]) -> str:
    match term:
        case ("stv" | "STV" as head, float() | int() as strength, float() | int() as confidence):
            stderr = stderrs.get(("stv", strength, confidence), 0.0)
            return f"({head} {_to_first_doubtful_digit(strength, stderr):.4g} {confidence:.4g})"
        case tuple():
            return f"({' '.join(_rounded(child, stderrs) for child in term)})"
    return show(term)


def _to_first_doubtful_digit(value: float, stderr: float) -> float:
    return round(value, -round(math.log10(stderr))) if stderr > 0 else value
