"""What the arguments for one goal come to.

1. A statement of the goal overrules what disagrees with it, and links that were followed forwards
   overrule those that were crossed backwards.
2. An exception takes the place of its rule, as far as it applies.
3. Causes add up, as in noisy-or.
4. What is left is revised, if it shares no evidence.
5. Observed effects then move the result, by Bayes' rule.
"""

from collections.abc import Iterable

from pln_thrml import truth
from pln_thrml.arrays import clip, ratio
from pln_thrml.proofs import formulas
from pln_thrml.proofs.arguments import Argument, Proof, Role, Symptom, Trail, pooled
from pln_thrml.proofs.derived import Derived
from pln_thrml.proofs.exceptions import (
    LEAST_CONFIDENCE_TO_OVERRIDE,
    Specificity,
    firing_of,
    with_exceptions_merged,
    with_rows_merged,
)
from pln_thrml.proofs.rates import Origin
from pln_thrml.rules import chains

_AGREEMENT = 0.01
"""Strengths that are this close confirm each other."""
_MOST_SPARE_PROOFS = 3
_CONFIDENCE_OF_A_GUESS = 0.1


def weigh(arguments: list[Argument], specificity: Specificity, reusable: int) -> list[Proof]:
    """The goal's answer, and then spare proofs for a clause whose other premises overlap with it.

    `reusable` is the evidence of rules with variables, each instance of which is another cause.
    """
    if len(arguments) == 1 and not arguments[0].symptom:
        return [Proof(arguments[0].value, arguments[0].trail)]
    symptoms = [argument for argument in arguments if argument.symptom]
    others = [argument for argument in arguments if not argument.symptom]
    if len(others) > 1:
        others = _with_links_combined(_not_overruled(others), specificity, reusable)
        others.sort(key=lambda argument: -argument.value.confidence)
    proofs = [Proof(argument.value, argument.trail) for argument in others[:_MOST_SPARE_PROOFS]]
    if len(others) > 1 and len(independent := _independent(others)) > 1:
        proofs.insert(0, _revised(independent))
    if symptoms:
        symptoms.sort(key=lambda argument: -argument.value.confidence)
        from_prior = _diagnosed_from_prior(symptoms)
        from_proof = _diagnosed(proofs[0], _observed(symptoms)) if proofs else []
        proofs = from_proof + proofs + from_prior
    return proofs


def _not_overruled(arguments: list[Argument]) -> list[Argument]:
    if settled := [a.value.strength for a in arguments if a.role is not Role.LOWER_BOUND]:
        arguments = [
            a
            for a in arguments
            if a.role is not Role.LOWER_BOUND or a.value.strength > max(settled)
        ]
    arguments = _agreeing([a for a in arguments if a.role is Role.STATED], arguments)
    return _agreeing([a for a in arguments if not a.trail.is_reversed], arguments)


def _agreeing(senior: list[Argument], arguments: list[Argument]) -> list[Argument]:
    """The senior arguments, and those of the others that agree with a confident one of them."""
    if not senior or len(senior) == len(arguments):
        return arguments
    best = max([argument.value for argument in senior], key=lambda value: value.confidence)
    if best.confidence < LEAST_CONFIDENCE_TO_OVERRIDE:
        return arguments
    kept = set(map(id, senior))
    return [
        argument
        for argument in arguments
        if id(argument) in kept or abs(argument.value.strength - best.strength) <= _AGREEMENT
    ]


def _with_links_combined(
    arguments: list[Argument], specificity: Specificity, reusable: int
) -> list[Argument]:
    links = [argument for argument in arguments if argument.firing]
    if len(links) < 2:
        return arguments
    links = with_exceptions_merged(with_rows_merged(links), specificity)
    combined = [argument for argument in arguments if not argument.firing]
    combined += [link for link in links if not firing_of(link).is_cause]
    if causes := [link for link in links if firing_of(link).is_cause]:
        causes.sort(key=lambda cause: (-_contribution(cause), -cause.value.confidence))
        combined.append(_added_up(_independent(causes, reusable)))
    return combined


def _independent(arguments: Iterable[Argument], reusable: int = 0) -> list[Argument]:
    """Each argument that shares no evidence with those before it."""
    found, evidence = [], 0
    for argument in arguments:
        if not evidence & argument.trail.evidence:
            found.append(argument)
            evidence |= argument.trail.evidence & ~reusable
    return found


def _contribution(cause: Argument) -> float:
    """The chance that a cause makes its goal true."""
    firing = firing_of(cause)
    usual = firing.otherwise.strength
    return firing.chance * (firing.link.strength - usual) / (1 - usual)


def _added_up(causes: list[Argument]) -> Argument:
    """Noisy-or, with the greatest cause first. Each lends confidence as far as it contributes."""
    if len(causes) == 1:
        return causes[0]
    firings = [firing_of(cause) for cause in causes]
    usual = min(firings, key=lambda firing: firing.otherwise.origin.value).otherwise
    acts = [clip(ratio(f.link.strength - usual.strength, 1 - usual.strength)) for f in firings]
    without_first = usual.strength
    for firing, chance in zip(firings[1:], acts[1:], strict=True):
        without_first = formulas.either(without_first, firing.chance * chance)
    first = firings[0]._replace(
        link=firings[0].link._replace(strength=formulas.either(without_first, acts[0])),
        otherwise=usual._replace(strength=without_first),
    )
    greatest = _contribution(causes[0])
    lent = [cause.value.confidence * ratio(_contribution(cause), greatest) for cause in causes[1:]]
    weight = sum(map(truth.weight_of, [causes[0].value.confidence, *lent]))
    confidence = min(truth.confidence_of(weight), _ceiling(causes))
    trail = pooled([cause.trail for cause in causes])
    return Argument(Role.DERIVED, first.conclusion(confidence), first, trail=trail)


def _ceiling(causes: list[Argument]) -> float:
    """However many instances of a rule there are, they are no surer than the rule."""
    rules = {id(link): link for link in [firing_of(cause).link for cause in causes]}
    return float(truth.revise(*rules.values()).confidence)


def _revised(arguments: list[Argument]) -> Proof:
    votes = [*map(_votes, arguments)]
    value = formulas.revision(*[argument.value for argument in arguments], votes=votes)
    return Proof(value, pooled([argument.trail for argument in arguments]))


def _votes(argument: Argument) -> float:
    """The weight of evidence. Of implications, one that fires and has no exceptions prevails."""
    strength, weight = argument.value.strength, float(truth.weight_of(argument.value.confidence))
    if argument.firing and argument.firing.is_implication:
        return weight * argument.firing.chance / (4 * strength * (1 - strength) + 0.001)
    return weight


def _symptom_of(argument: Argument) -> Symptom:
    assert argument.symptom
    return argument.symptom


def _observed(symptoms: list[Argument]) -> list[Argument]:
    return [symptom for symptom in symptoms if symptom.trail.is_observed]


def _diagnosed_from_prior(symptoms: list[Argument]) -> list[Proof]:
    """Between base rates, a predicted effect tells as an observed one does, as in abduction."""
    usable = _observed(symptoms)
    if not usable:
        usable = [s for s in symptoms if _symptom_of(s).otherwise.origin is Origin.BOTH_RATES][:1]
    if not (usable and (prior := _symptom_of(usable[0]).prior)):
        return []
    return _diagnosed(Proof(prior, Trail(is_reversed=True)), usable)


def _diagnosed(prior: Proof, symptoms: list[Argument]) -> list[Proof]:
    """The proof that the symptoms make of `prior`, unless all of them share evidence with it."""
    value, trail = prior
    for symptom in symptoms:
        if not trail.evidence & symptom.trail.evidence:
            posterior = _posterior(value, symptom.value, _symptom_of(symptom))
            if posterior.confidence:
                value, trail = posterior, pooled([trail, symptom.trail])
    return [] if value is prior.value else [Proof(value, trail)]


def _posterior(prior: Derived, effect: Derived, symptom: Symptom) -> Derived:
    """Jeffrey's rule. The more a symptom moves its goal, the more its own confidence counts."""
    before, if_goal, if_not = prior.strength, symptom.if_goal, symptom.otherwise.strength
    if not -_AGREEMENT <= if_not <= 1 + _AGREEMENT:
        return prior._replace(confidence=0.0)  # the link contradicts its base rates
    expected = before * if_goal + (1 - before) * clip(if_not)
    table = chains.against("X", "Y", before, expected, if_goal)
    after = table.step(effect.strength)
    reliance = ratio(abs(after - before), max(after, before), 0.0)
    limit = 1 + _CONFIDENCE_OF_A_GUESS - min(1.0, 2 * reliance) * (1 - symptom.trust)
    return effect.then(table, min(prior.confidence, limit))
