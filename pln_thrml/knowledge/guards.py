"""Guards: the premises that are worked out, and not looked up.

A guard is a comparison, a `Compute`, or a formula of nothing else. One that has no value, as when
it divides by zero or puts names in order, fails whether or not it stands under `Not`.

The forms that we do not support count as guards too, and working one out is an error. So only the
questions that need them are refused.
"""

import operator
from collections.abc import Callable, Iterator
from typing import TypeGuard

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.arithmetic import is_calculation, is_number, value_of
from pln_thrml.knowledge.quantifiers import is_closed_exists, is_quantified, opened
from pln_thrml.knowledge.terms import Expression, Term, brief, is_variable, subterms
from pln_thrml.knowledge.unification import variables

DISTRIBUTIONS = frozenset(
    ["PointMass", "ParticleFromNormal", "ParticleFromPairs", "ParticleDist", "NatDist", "FloatDist"]
)
DISTRIBUTED = "HasDistribution"
"""Heads the premise that stands in for a truth value that is a distribution."""

_ORDERS: dict[Term, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "GreaterThan": operator.gt,
}
_COMPARISONS = frozenset([*_ORDERS, "==", "!="])
_ONLY_IN_COMPUTE: dict[Term, str] = {"Equal": "==", "NotEqual": "!="}
_UNSUPPORTED = frozenset(["FoldAll", "FoldAllValue", "AverageDist", "MapDist", "Map2Dist"]) | {
    "KnownExistential",
    "ExistentialResidual",
    DISTRIBUTED,
}
_CONNECTIVES = frozenset(["And", "Or", "Not"])
_HEADS = _COMPARISONS | _UNSUPPORTED | _CONNECTIVES | {"Compute", "ForAll", "Exists"}


class UnsupportedError(PLNError):
    """A question depends on a form that we cannot work out."""

    def __init__(self, form: str, advice: str) -> None:
        super().__init__(f"{form} is not supported, and this question may depend on it; {advice}")


def may_hold_guards(term: object) -> TypeGuard[Expression]:
    """A quick test, which nearly every proposition fails."""
    return type(term) is tuple and bool(term) and type(term[0]) is str and term[0] in _HEADS


def is_comparison(term: Term) -> TypeGuard[Expression]:
    return type(term) is tuple and len(term) == 3 and term[0] in _COMPARISONS


def is_guard(term: object) -> TypeGuard[Expression]:
    if not may_hold_guards(term):
        return False
    if term[0] in _CONNECTIVES:
        return all(map(is_guard, term[1:]))
    if term[0] == "Compute":
        return len(term) > 3 and ("->" in term or type(term[2]) is tuple)
    return is_comparison(term) or is_unsupported(term)


def is_unsupported(guard: Expression) -> bool:
    """Whether it can never be worked out, whatever its variables come to."""
    if guard[0] == "Compute":
        function = guard[1]
        is_known = function in _COMPARISONS or function in _ONLY_IN_COMPUTE
        return not (is_known or is_variable(function) or is_calculation(guard[1:3]))
    return guard[0] in _UNSUPPORTED or (guard[0] == "ForAll" and is_quantified(guard))


def guards_in(term: Term) -> Iterator[Expression]:
    """The comparisons and the like in a formula, at any depth."""
    if not may_hold_guards(term):
        return
    if term[0] in _CONNECTIVES:
        for part in term[1:]:
            yield from guards_in(part)
    elif is_closed_exists(term):
        yield from guards_in(term[2])
    elif is_guard(term):
        yield term


def has_guards(term: Term) -> bool:
    return any(guards_in(term))


def inputs(term: Term) -> set[str]:
    """The variables that other premises must bind before the guards in `term` can be worked out."""
    if not may_hold_guards(term):
        return set()
    if is_closed_exists(term):
        return inputs(opened(term))
    if term[0] not in _CONNECTIVES:
        operands = term[1:3] if term[0] == "Compute" else term
        return set(variables(operands)) if is_guard(term) else set()
    if term[0] == "Not" and is_guard(term):
        return set(variables(term))
    needed = [inputs(part) for part in term[1:]]
    missing = set[str]().union(*needed)
    if missing and term[0] == "And":
        for part, own in zip(term[1:], needed, strict=True):
            missing -= set(variables(part)) - own
    return missing


def holds(guard: Expression) -> bool | None:
    """Whether a guard without variables is true, or `None` if it has no value.

    Raises:
        UnsupportedError: It is, or needs, a form that we cannot work out.
    """
    head = guard[0]
    if head in _COMPARISONS:
        return _compare(*guard)
    if head == "Compute":
        result = computed(guard)
        return None if result is None else bool(result == guard[-1])
    if head not in _CONNECTIVES:
        form = f"the truth value {brief(guard[1])}" if head == DISTRIBUTED else head
        raise UnsupportedError(form, "state what it would give as facts")
    verdicts = list(map(holds, guard[1:]))
    if head == "Not":
        return None if None in verdicts else not any(verdicts)
    decisive = bool(head == "Or")
    if decisive in verdicts:
        return decisive
    return None if None in verdicts else not decisive


def computed(compute: Expression) -> Term | None:
    """What `(Compute FUNCTION (ARGUMENT …) -> RESULT)` gives. The arrow may be left out."""
    if type(compute[2]) is not tuple or compute[3:-1] not in [("->",), ()]:
        raise UnsupportedError(brief(compute), "write (Compute FUNCTION (ARGUMENT …) -> RESULT)")
    call: Expression = (_ONLY_IN_COMPUTE.get(compute[1], compute[1]), *compute[2])
    if is_comparison(call):
        verdict = _compare(*call)
        return None if verdict is None else str(verdict)
    if not is_calculation(call):
        raise UnsupportedError(f"Compute with {brief(call[0])}", "use arithmetic or a comparison")
    return _operand(call)


def _compare(relation: Term, left: Term, right: Term) -> bool | None:
    first, second = _operand(left), _operand(right)
    if first is None or second is None:
        return None
    for value, other in (first, second), (second, first):
        is_meant_as_a_number = relation in _ORDERS or is_number(other)
        if is_meant_as_a_number and type(value) is tuple and any(map(is_number, value[1:])):
            raise UnsupportedError(f"the function {brief(value[0])}", "compare plain numbers")
    if relation not in _ORDERS:
        return (first == second) == (relation == "==")
    return _ORDERS[relation](first, second) if is_number(first) and is_number(second) else None


def _operand(term: Term) -> Term | None:
    if type(term) is not tuple:
        return term
    for part in subterms(term):
        if type(part) is tuple and part and part[0] in DISTRIBUTIONS:
            raise UnsupportedError(f"the distribution {brief(part)}", "use a plain number")
    return value_of(term)
