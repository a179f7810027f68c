"""Distributional truth values: a rule applied to draws from its premises' Beta distributions."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from pln_thrml.arrays import Floats
from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import LimitError, PLNError
from pln_thrml.rules.premises import Premise, check_premises
from pln_thrml.settings import DEFAULTS, RULE_TOLERANCE, Keywords
from pln_thrml.truth import TruthValue, beta_parameters, confidence_of

LEVELS = 0.05, 0.25, 0.5, 0.75, 0.95
MAX_DRAWS = 2_000_000
_TOLERANCE_A_DRAW = 0.0112  # many rough draws tell more than a few fine ones
_TYPICAL_VARIANCE = 0.1  # premises with no evidence at all give about this


@dataclass(frozen=True)
class Distribution(Conclusion):
    """The Beta with the conclusion's mean and variance. It serves as a premise of `dtv` again."""

    draws: Floats = field(default_factory=lambda: np.empty(0), repr=False, compare=False)
    """The conclusion's strength for each draw of the premises."""

    def quantiles(self, levels: ArrayLike = LEVELS) -> Floats:
        found: Floats = np.quantile(self.draws, np.asarray(levels, float))
        return found

    def plot(self, axes: Any = None) -> Any:
        """Draw on Matplotlib axes, by default the current ones, and return them."""
        from matplotlib import pyplot
        from scipy.stats import beta

        axes, grid = axes or pyplot.gca(), np.linspace(0.002, 0.998, 250)
        axes.hist(self.draws, bins=50, range=(0, 1), density=True, alpha=0.4, label="conclusion")
        if 0 < self.strength < 1 and self.confidence < 1:
            axes.plot(grid, beta.pdf(grid, *beta_parameters(self)), label=str(self), scaley=False)
        axes.set(xlabel="strength", ylabel="density", xlim=(0, 1))
        axes.legend()
        return axes


def dtv(
    rule: Callable[..., Conclusion], *premises: Premise, **keywords: Unpack[Keywords]
) -> Distribution:
    """`dtv(deduction, A, B, C, AB, BC)` carries the premises' uncertainty through the rule."""
    settings = DEFAULTS.changed(keywords)
    plain = rule(*premises, **vars(settings) | {"backend": "exact"})
    if np.ndim(plain.strength):
        raise PLNError("dtv takes one call, not a batch; give numbers for the premises")
    if settings.backend not in ("auto", "gibbs", "exact"):
        raise PLNError(f"the {settings.backend} back end is too slow for dtv; use auto or exact")
    count = max(math.ceil(_TYPICAL_VARIANCE / (settings.tolerance or RULE_TOLERANCE) ** 2), 1000)
    if count > MAX_DRAWS:
        raise LimitError(f"dtv would need more than {MAX_DRAWS:,} draws; raise the tolerance")
    values = check_premises(premises, [""] * len(premises))
    rng = np.random.default_rng(
        [settings.seed, *np.array([*map(tuple, values)]).view(np.uint32).ravel()]
    )
    drawn = [
        (
            np.resize(given.draws, count)
            if isinstance(given, Distribution)
            else _draws(value, count, rng),
            value.confidence,
        )
        for given, value in zip(premises, values, strict=True)
    ]
    results = rule(*drawn, **vars(settings) | {"tolerance": _TOLERANCE_A_DRAW})

    mean, noisy = float(results.strength.mean()), float(results.strength.var(ddof=1))
    variance = max(noisy - float(np.mean(np.square(results.stderr))), 0.0)
    weight = max(mean * (1 - mean) / variance - 3, 0.0) if variance else 1e100
    confidence = min(confidence_of(weight), *[value.confidence for value in values])
    return Distribution(
        mean,
        confidence * plain.coherence,
        math.sqrt(noisy / count),
        count * max(results.samples, 1),
        plain.conflict,
        plain.graph,
        method=f"{results.method}+beta-draws",
        coherence=plain.coherence,
        draws=mean + (results.strength - mean) * math.sqrt(variance / noisy if noisy else 0),
    )


def _draws(value: TruthValue, count: int, rng: np.random.Generator) -> Floats:
    if value.confidence == 1 or value.strength in (0, 1):
        return np.full(count, value.strength)
    return rng.beta(*beta_parameters(value), count).clip(1e-12, 1 - 1e-12)
