"""Truth values that remember how they were derived, so that their strengths can be sampled."""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pln_thrml.conclusion import Conclusion
from pln_thrml.rules.chains import Chain, Transition
from pln_thrml.rules.sampled import sample_chains
from pln_thrml.settings import Settings
from pln_thrml.truth import LEAST_CONFIDENCE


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
            confidence *= not Chain("", self.strength, False, (step,)).contradictory()
        floored = max(confidence, LEAST_CONFIDENCE) if confidence else 0.0
        return Derived(step.step(self.strength), floored, (self,), step)


GIVEN = Derived(1.0, 1.0)


def conclude(values: Sequence[Derived], settings: Settings) -> list[Conclusion]:
    """Sample the last chain of steps in each value, all in one graph."""
    chains: dict[int, Chain] = {}
    for value in values:
        _collect_chains(value, chains)
    sampled: dict[int, tuple[float, float]] = {}
    graph, samples, run = None, 0, None
    if chains:
        graph, estimate = sample_chains(list(chains.values()), settings)
        pairs = zip(estimate.probability[0].tolist(), estimate.stderr[0].tolist(), strict=True)
        sampled, samples = dict(zip(chains, pairs, strict=True)), estimate.samples
        run = estimate.chip_run

    def measure(value: Derived) -> tuple[float, float]:
        """The strength and its standard error."""
        if not (combine := value.combine):
            return sampled.get(id(value), (value.strength, 0.0))
        strengths, errors = zip(*map(measure, value.parts), strict=True)
        strength = combine(*strengths)
        return strength, abs(combine(*map(operator.add, strengths, errors)) - strength)

    measured = zip(values, map(measure, values), strict=True)
    return [
        Conclusion(s, v.confidence, stderr, samples, (), graph, (), run)
        for v, (s, stderr) in measured
    ]


def _collect_chains(value: Derived, chains: dict[int, Chain]) -> None:
    if value.combine:
        for part in value.parts:
            _collect_chains(part, chains)
    elif value.step:
        steps, first = [], value
        while first.step:
            steps.append(first.step)
            (first,) = first.parts
        chains[id(value)] = Chain(
            "X0",
            first.strength,
            first is GIVEN,
            tuple(Transition(f"X{i}", *step[1:3]) for i, step in enumerate(steps[::-1], 1)),
        )
