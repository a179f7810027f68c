"""The sampled rules, their settings and their reports, as MeTTa operations."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import PLNError
from pln_thrml.graph import FactorGraph, spin_terms
from pln_thrml.knowledge.terms import Term, is_form, is_variable, show
from pln_thrml.rules import calls as rules
from pln_thrml.rules.distributions import LEVELS, Distribution
from pln_thrml.rules.premises import Malformed, check_count
from pln_thrml_ext.operations.chips import read_chip
from pln_thrml_ext.operations.operation import Operation
from pln_thrml_ext.operations.session import RuleCall, Session

_MOST_ENTRIES_SHOWN = 500


def as_premise(term: Term) -> Any:
    """`(stv s c)` as a pair, and anything else as what the rule will complain of."""
    if is_form(term, "stv", 2) or is_form(term, "STV", 2):
        return as_value(term[1]), as_value(term[2])
    if is_form(term, "STV", 1):
        return Malformed(f"{show(term)}, which no (= {show(term)} …) defines")
    return Malformed(str(as_value(term)))


def as_value(term: Term) -> float | Malformed:
    if isinstance(term, int | float):
        return term
    if is_variable(term):
        return Malformed(f"the unbound variable {term.partition('#')[0]}")
    return Malformed(show(term))


def _rule(rule: Callable[..., Conclusion], *forms: str) -> Operation:
    """Each of `forms` names the premises of one way to call the rule."""
    return Operation(partial(_apply, rule, [form.split() for form in forms]))


def _apply(
    rule: Callable[..., Conclusion], forms: list[list[str]], session: Session, *premises: Term
) -> list[Term]:
    check_count(len(premises), *forms)
    result = session.answer(rule(*map(as_premise, premises), **vars(session.settings)))
    if session.calls is not None:
        session.calls.append(RuleCall(rule, premises, result))
    return [result]


def set_setting(session: Session, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["name", "value"])
    name, value = arguments
    setting = read_chip(value) if name == "chip" else _setting_value(value)
    session.settings = session.settings.changed({show(name): setting})
    return [()]


def _setting_value(term: Term) -> Term:
    return term if isinstance(term, int | float) else str(as_value(term))


def report(session: Session, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["CALL"])
    for conclusion in session.recent:
        value = "stv", *conclusion
        if arguments[0] in (value, (value, conclusion.evidence)):
            return [describe(conclusion)]
    raise PLNError(
        f"CALL gave {as_value(arguments[0])}, which is not the result of a recent rule call;"
        " give a call such as (thrml-mp A AB)"
    )


def describe(conclusion: Conclusion) -> tuple[Term, ...]:
    fields: list[Term] = [
        ("stv", *conclusion),
        ("stderr", conclusion.stderr),
        ("samples", conclusion.samples),
        ("method", conclusion.method),
    ]
    if isinstance(conclusion, Distribution):
        fields.append(("quantiles", *zip(LEVELS, conclusion.quantiles().tolist(), strict=True)))
    if conclusion.chip_run:
        fields += conclusion.chip_run.figures().items()
    if graph := conclusion.graph:
        entries = sum(group.log_tables.size for group in graph.factors)
        fields += _ising_form(graph) if entries <= _MOST_ENTRIES_SHOWN else [("size", graph.size)]
    if conclusion.conflict:
        fields.append(("conflict", *conclusion.conflict))
    return "Report", *fields


def _ising_form(graph: FactorGraph) -> list[Term]:
    """A coupling with many-valued nodes has a weight for each of their values."""
    biases, *products = (
        [
            (*[graph.names[spin] for spin in spins], *np.ravel(weights).tolist())
            for spins, weights in zip(terms.nodes, terms.weights[0], strict=True)
        ]
        for terms in spin_terms(graph)
    )
    return [
        ("spins", *graph.names),
        ("clamped", *[graph.names[spin] for spin in graph.clamped]),
        ("biases", *biases),
        ("couplings", *chain.from_iterable(products)),
    ]


OPERATIONS = {
    "thrml-mp": _rule(rules.modus_ponens, "A AB"),
    "thrml-deduction": _rule(rules.deduction, "A B C AB BC"),
    "thrml-abduction": _rule(rules.abduction, "A B C AC BC", "A B AC BC"),
    "thrml-induction": _rule(rules.induction, "A B C CA CB"),
    "thrml-inversion": _rule(rules.inversion, "A B AB"),
    "thrml-revision": _rule(rules.revise, "X Y"),
    "thrml-negation": _rule(rules.negate, "X"),
    "thrml-set!": Operation(set_setting),
    "thrml-report": Operation(report),
}
