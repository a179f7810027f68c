"""PLN-THRML's `hybrid_` names: every rule sampled, and returned as `(s, c)`."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, Unpack

from pln_thrml.arrays import Real
from pln_thrml.rules import calls as rules
from pln_thrml.rules import flat
from pln_thrml.settings import Keywords

_Arguments = ParamSpec("_Arguments")


def _without_metadata(
    rule: Callable[_Arguments, flat.Described],
) -> Callable[_Arguments, flat.Pair]:
    @wraps(rule, assigned=())
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> flat.Pair:
        return rule(*arguments, **keywords)[:2]

    return call


hybrid_modus_ponens = _without_metadata(flat.unified_modus_ponens)
hybrid_deduction = _without_metadata(flat.unified_deduction)
hybrid_abduction = _without_metadata(flat.unified_abduction)


def hybrid_inversion(
    s_A: Real, c_A: Real, s_B: Real, c_B: Real, s_AB: Real, c_AB: Real, **settings: Unpack[Keywords]
) -> flat.Pair:
    """B→A by Bayes' rule, sampled."""
    result = rules.inversion((s_A, c_A), (s_B, c_B), (s_AB, c_AB), **settings)
    return result.strength, result.confidence
