"""Truth values that remember how they were derived, so that their strengths can be sampled."""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pln_thrml.conclusion import Conclusion
from pln_thrml.rules.chains import Chain, Transition
from pln_thrml.rules.sampled import sample_chains
from pln_thrml.settings import Settings
from pln_thrml.truth import LEAST_CONFIDENCE

_MOST_MOVED_BY_CLIPPING = 0.01


class Derived(NamedTuple):
    """An exact strength, for search. It is stated, a `step` from its part, or `combine`d."""

    strength: float
    confidence: float
    parts: tuple["Derived", ...] = ()
    step: Transition | None = None
    combine: Callable[..., float] | None = None

    def then(self, step: Transition, confidence: float) -> "Derived":
        """One more spin on the chain. Contradictory premises give confidence 0."""
        if not (0 <= step.if_true <= 1 and 0 <= step.if_false <= 1):
            unclipped = self.strength * step.if_true + (1 - self.strength) * step.if_false
            if abs(step.step(self.strength) - unclipped) > _MOST_MOVED_BY_CLIPPING:
                confidence = 0.0
        floored = max(confidence, LEAST_CONFIDENCE) if confidence else 0.0
        return Derived(step.step(self.strength), floored, (self,), step)


GIVEN = Derived(1.0, 1.0)


def conclude(values: Sequence[Derived], settings: Settings) -> list[Conclusion]:
    """Sample the last chain of steps in each value, all in one graph. The others are exact."""
    chains_of_values = [_last_chains(value) for value in values]
    chains = {key: chain for own in chains_of_values for key, chain in own.items()}
    conclusions = [Conclusion(value.strength, value.confidence) for value in values]
    if not chains:
        return conclusions
    graph, estimate = sample_chains(list(chains.values()), settings)
    pairs = zip(estimate.probability[0].tolist(), estimate.stderr[0].tolist(), strict=True)
    sampled = dict(zip(chains, pairs, strict=True))
    for index, value in enumerate(values):
        if chains_of_values[index]:
            strength, stderr = _measured(value, sampled)
            conclusions[index] = Conclusion(
                strength,
                value.confidence,
                stderr,
                estimate.samples,
                graph=graph,
                chip_run=estimate.chip_run,
                method=estimate.method,
            )
    return conclusions


def _measured(value: Derived, sampled: dict[int, tuple[float, float]]) -> tuple[float, float]:
    """The strength and its standard error, from those of the chains."""
    if not (combine := value.combine):
        return sampled.get(id(value), (value.strength, 0.0))
    strengths, errors = zip(*[_measured(part, sampled) for part in value.parts], strict=True)
    strength = combine(*strengths)
    return strength, abs(combine(*map(operator.add, strengths, errors)) - strength)


def _last_chains(value: Derived) -> dict[int, Chain]:
    """The chains that end in `value`, or in the parts that it combines, by their end's `id`."""
    if value.combine:
        return {key: chain for part in value.parts for key, chain in _last_chains(part).items()}
    steps, first = [], value
    while first.step:
        steps.append(first.step)
        (first,) = first.parts
    transitions = tuple(
        Transition(f"X{number}", step.if_true, step.if_false)
        for number, step in enumerate(reversed(steps), 1)
    )
    return {id(value): Chain("X0", first.strength, first is GIVEN, transitions)} if steps else {}
