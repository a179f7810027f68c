"""The joint table of two propositions with base rates, from the links between them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Bools, Floats, log, normalised
from pln_thrml.compile.joint.catalogue import SLACK, Catalogue
from pln_thrml.compile.joint.formulas import Literal, Variable
from pln_thrml.graph.elimination import combine
from pln_thrml.graph.fitting import Event, fit, with_margins
from pln_thrml.knowledge.evidence import Belief, pool
from pln_thrml.knowledge.statements import SYMMETRIC, Statement
from pln_thrml.knowledge.terms import Term, show
from pln_thrml.rules.chains import both_of_similarity
from pln_thrml.truth import TruthValue, revise

_ROUNDING = 1e-12


class PairTable(NamedTuple):
    joint: Floats
    confidence: float
    statements: Sequence[Statement]
    conflict: str
    """Why the table cannot honour all its links, if it cannot."""

    def information(self) -> float:
        independent = np.outer(self.joint.sum(axis=1), self.joint.sum(axis=0))
        held = self.joint > 0
        return float(self.joint[held] @ np.log(self.joint[held] / independent[held]))


class _Claim(NamedTuple):
    """A link, as the probability that its two ends hold together."""

    holds: Bools
    both: float
    scale: float
    """The probability of its condition."""
    belief: Belief


def base_distribution(catalogue: Catalogue, variable: Variable) -> Floats:
    return catalogue.distribution(variable, catalogue.base_rates(variable), 0.0)


def pair_table(catalogue: Catalogue, x: Variable, y: Variable, links: Sequence[Term]) -> PairTable:
    rates = base_distribution(catalogue, x), base_distribution(catalogue, y)
    claims = list(_claims(catalogue, x, rates, links))
    joint = (
        _two_by_two(rates, claims) if rates[0].size * rates[1].size == 4 else _fitted(rates, claims)
    )
    missed = [abs(joint[claim.holds].sum() - claim.both) > SLACK * claim.scale for claim in claims]
    statements = [statement for claim in claims for statement in claim.belief.statements]
    # The links of a 2×2 table all measure its one free number; those of a larger one do not.
    pooled = [pool(statements)] if joint.size == 4 else [claim.belief for claim in claims]
    confidence, conflict = max(belief.confidence for belief in pooled), ""
    if len(claims) > 1 and any(missed):
        conflict = "links between the same two propositions disagree, and are pooled"
    elif any(missed):
        confidence, conflict = 0.0, "the link and the base rates at its ends cannot all hold"
    return PairTable(joint, confidence, statements, conflict)


def margins(nodes: Sequence[int], rates: Sequence[Floats]) -> list[Event]:
    return [
        Event((node,), np.arange(len(rate)) == value, rate[value])
        for node, rate in zip(nodes, rates, strict=True)
        for value in range(len(rate))
        if value or not rate[value]
    ]


def _claims(
    catalogue: Catalogue, x: Variable, rates: tuple[Floats, Floats], links: Sequence[Term]
) -> Iterator[_Claim]:
    for term in sorted(links, key=show):
        mirror = term[0], term[2], term[1]
        if term[0] in SYMMETRIC and mirror in links and show(mirror) < show(term):
            continue
        ends: Sequence[Literal] = catalogue.symmetric_ends(term) or ()
        forward = ends[0].variable == x
        masks = [
            (np.arange(len(rate)) == end.value) == end.positive
            for end, rate in zip(ends if forward else ends[::-1], rates, strict=True)
        ]
        p_x, p_y = rates[0] @ masks[0], rates[1] @ masks[1]
        belief = pool(catalogue.knowledge.about(term))
        if term[0] in SYMMETRIC:
            both = both_of_similarity(p_x, p_y, belief.strength)
            yield _Claim(np.outer(*masks), both, p_x + p_y - both, belief)
        else:
            scale = p_x if forward else p_y
            yield _Claim(np.outer(*masks), scale * belief.strength, scale, belief)


def _two_by_two(rates: tuple[Floats, Floats], claims: Sequence[_Claim]) -> Floats:
    """Each link fixes P(X ∧ Y). They are revised, and the result is kept within its bounds."""
    x, y = rates[0][1], rates[1][1]
    without_both, signs = np.array([[1 - x - y, y], [x, 0]]), np.array([[1, -1], [-1, 1]])
    estimates = [
        TruthValue(((both - without_both[holds]) * signs[holds]).item(), belief.confidence)
        for holds, both, _, belief in claims
    ]
    joint = without_both + signs * min(max(revise(*estimates).strength, x + y - 1), x, y)
    cleaned: Floats = np.where(joint > _ROUNDING * min(x, y), joint, 0.0)
    return cleaned


def _filled_in(rates: tuple[Floats, Floats], claims: Sequence[_Claim]) -> Floats | None:
    """The quick fit, if each link states one cell of its own and the others can take the rest."""
    stated, uses = np.zeros((2, len(rates[0]), len(rates[1])))
    for claim in claims:
        stated[claim.holds] = claim.both
        uses += claim.holds
    if not uses.sum() == np.count_nonzero(uses) == len(claims):
        return None
    left = [np.maximum(rate - stated.sum(axis=1 - axis), 0) for axis, rate in enumerate(rates)]
    joint = stated + with_margins(1 - uses, *left)
    agrees = all(np.allclose(joint.sum(1 - axis), rate, 1e-5, 0) for axis, rate in enumerate(rates))
    return normalised(joint) if agrees else None


def _fitted(rates: tuple[Floats, Floats], claims: Sequence[_Claim]) -> Floats:
    if (joint := _filled_in(rates, claims)) is not None:
        return joint
    events = margins((0, 1), rates) + [Event((0, 1), claim.holds, claim.both) for claim in claims]
    tables, _ = fit({0: len(rates[0]), 1: len(rates[1])}, events)
    logs = combine(tables, (0, 1))[0]
    joint = np.exp(np.maximum(logs - max(logs.max(), -1e300), log(_ROUNDING))) * np.isfinite(logs)
    joint = joint if joint.any() else np.outer(*rates)
    return normalised(joint)
