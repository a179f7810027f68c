"""Finding the weights that give chosen events their probabilities.

From a distribution Q, we seek the P that minimises

    KL(P ‖ Q) + Σ_k pull_k · scale_k · KL(strength_k ‖ P(event_k) / scale_k).

It has the form P(x) ∝ Q(x) · exp Σ_k w_k·f_k(x), where f_k is 1 on event k. The weights minimise a
convex function whose gradient is P(event_k) − wanted_k(w_k): the larger a weight has to be, the
more its target gives way. Nothing here knows how the probabilities are measured.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from pln_thrml.arrays import Bools, Floats
from pln_thrml.errors import ConvergenceError
from pln_thrml.graph.factor_graph import Table

MAX_MEASUREMENTS = 400
_MAX_SAMPLED_MEASUREMENTS = 80
_QUICK = 40
_SOFTENINGS = 10.0 ** np.arange(-6, 1)
_FIRST_RADIUS = 2.0
ROUGHEST = 0.02
_LONGEST = 1024.0
_NO_CHANGE = 1e-8
_BUSY = 1024
_SCALINGS = 200
_TINY = 1e-300


class Event(NamedTuple):
    """The states of a few nodes that `holds` marks."""

    nodes: tuple[int, ...]
    holds: Bools

    def table(self, weight: float) -> Table:
        """Its weight as a factor, shifted so that the favoured states keep all their digits."""
        return Table(self.nodes, np.where(self.holds, min(weight, 0.0), min(-weight, 0.0))[None])


class Targets(NamedTuple):
    strength: Floats
    pull: Floats
    scale: Floats
    """The probability of the condition, where a strength is a conditional probability."""


class Moments(NamedTuple):
    """How probable the events are under some weights."""

    inside: Floats
    outside: Floats
    """The probabilities of their complements, which 1 − inside would round away."""
    covariance: Floats | None = None
    stderr: float = 0.0


Measure: TypeAlias = Callable[[Floats, float], Moments]
"""From the weights, and the standard error that will do if the moments have to be sampled."""


class Fit(NamedTuple):
    weights: Floats
    reached: Floats
    """The probability that each event then has."""
    error: float
    """The standard error that sampled moments leave in those probabilities."""


class _Point(NamedTuple):
    weights: Floats
    moments: Moments
    gradient: Floats
    is_final: bool


class _Unsettled(Exception):
    """Exact Newton steps are taking long, which is a sign of targets that conflict."""


def fit(measure: Measure, targets: Targets, start: Floats, tolerance: float) -> Fit:
    """Where targets conflict, the weights grow in proportion to the pulls, along a narrow valley.

    That is followed by fitting with weak pulls first, and extrapolating to ever stronger ones.

    Raises:
        ConvergenceError: The weights do not settle.
    """
    try:
        return _descend(measure, targets, start, tolerance, _QUICK)
    except _Unsettled:
        is_proportional = np.abs(start) == targets.pull
    weights = np.where(is_proportional, start * _SOFTENINGS[0], start)
    earlier = np.where(is_proportional, weights / 10, np.nan)
    for softening in _SOFTENINGS:
        softened = targets._replace(pull=targets.pull * softening)
        found = _descend(measure, softened, weights, tolerance)
        growth = np.nan_to_num(found.weights - earlier)
        weights, earlier = found.weights + 10 * growth, found.weights
    return found


def _descend(
    measure: Measure, targets: Targets, start: Floats, tolerance: float, patience: int = 0
) -> Fit:
    """Newton steps in a trust region, or conjugate gradients if `measure` gives no covariance."""
    measurements = 0

    def visit(weights: Floats, roughness: float) -> _Point:
        nonlocal measurements
        moments = measure(weights, roughness := max(min(roughness, ROUGHEST), tolerance))
        measurements += 1
        if measurements > (_MAX_SAMPLED_MEASUREMENTS if moments.stderr else MAX_MEASUREMENTS):
            raise ConvergenceError(
                f"the facts and symmetric links did not settle in {measurements - 1} steps of"
                " fitting; lower the confidence of those that conflict, or raise the tolerance"
            )
        gradient = _gradient(weights, moments, targets)
        if not moments.stderr:
            if measurements == patience and moments.covariance is not None:
                raise _Unsettled
            allowed = 1e-7 * np.sqrt(moments.inside * moments.outside) + 1e-13
            if measurements > MAX_MEASUREMENTS / 2:  # huge weights leave fewer digits
                allowed = 1000 * allowed + 1e-8
            return _Point(weights, moments, gradient, bool((np.abs(gradient) <= allowed).all()))
        is_noise = _rms(gradient) <= 1.4 * tolerance and np.abs(gradient).max() <= 4 * tolerance
        return _Point(weights, moments, gradient, bool(is_noise and moments.stderr <= tolerance))

    point, radius = visit(start, ROUGHEST), _FIRST_RADIUS
    step, progress = np.zeros_like(start), 0.0
    while not point.is_final:
        if point.moments.covariance is not None and len(start) > 1:
            step = _newton_step(point, point.moments.covariance, targets, radius)
        else:
            alone = _lone_steps(point, targets)
            earlier, progress = progress, -float(alone @ point.gradient)
            conjugate = alone + step * min(progress / earlier, 1.0) if earlier else alone
            is_usable = len(start) > 1 and not point.moments.stderr
            step = conjugate if is_usable and conjugate @ point.gradient < -progress / 2 else alone
        if (np.abs(step) < _NO_CHANGE + 1e-13 * np.abs(point.weights)).all():
            break
        point, length = _search(visit, point, step)
        radius = 2 * radius if length >= 1 else max(radius * length, _FIRST_RADIUS / 4)
    stderr = point.moments.stderr
    return Fit(point.weights, point.moments.inside, stderr and max(stderr, _rms(point.gradient)))


def with_margins(table: Floats, rows: Floats, columns: Floats) -> Floats:
    """The nearest table with those sums, as far as scaling its rows and columns in turn gets."""
    for _ in range(_SCALINGS):
        table = table * (rows / np.maximum(table.sum(axis=1), 1e-100))[:, None]
        if np.abs(table.sum(axis=0) - columns).max() < 1e-9:
            break
        table = table * (columns / np.maximum(table.sum(axis=0), 1e-100))
    return table


def _search(
    visit: Callable[[Floats, float], _Point], point: _Point, step: Floats
) -> tuple[_Point, float]:
    """Go along a step, but not far past the lowest point, which is where the slope turns."""
    descent, length = -float(point.gradient @ step), 1.0
    roughness = float(np.abs(point.gradient).max()) / 8
    noise = 2 * point.moments.stderr * float(np.linalg.norm(step))
    while True:
        there = visit(point.weights + length * step, roughness)
        slope = float(there.gradient @ step)
        if there.is_final or slope <= 0.1 * descent + noise:
            return there, length
        length *= min(max(descent / (descent + slope), 0.1), 0.8)


def _wanted(weights: Floats, targets: Targets) -> tuple[Floats, Floats, Floats]:
    """The probabilities that these weights ask for, their complements, and how fast they yield.

    At the optimum, weight = pull·(strength − q) / (q·(1 − q)), which is a quadratic in q.
    """
    strength, pull, scale = targets
    u = weights / pull
    root = np.sqrt((u + 1 - 2 * strength) ** 2 + 4 * strength * (1 - strength))

    def solution(u: Floats, s: Floats) -> Floats:
        rising = 2 * s / np.maximum(u + 1 + root, _TINY)
        return np.where(u > -1, rising, (root - u - 1) / np.maximum(-2 * u, 1.0))

    q, rest = solution(u, strength), solution(-u, 1 - strength)
    return scale * q, 1 - scale + scale * rest, scale * q * rest / np.maximum(root * pull, _TINY)


def _gradient(weights: Floats, moments: Moments, targets: Targets) -> Floats:
    inside, outside, _ = _wanted(weights, targets)
    return np.where(inside < 0.5, moments.inside - inside, outside - moments.outside)


def _newton_step(point: _Point, covariance: Floats, targets: Targets, radius: float) -> Floats:
    """Damping each weight by its own gradient keeps its step near the radius."""
    damping = _wanted(point.weights, targets)[2] + np.abs(point.gradient) / radius
    damping += (1e-3 if point.moments.stderr else 1e-12) * covariance.diagonal() + 1e-30
    hessian = covariance + np.diag(damping)
    units = hessian.diagonal() ** -0.5
    step: Floats = -units * np.linalg.solve(
        hessian * np.outer(units, units), units * point.gradient
    )
    return step * min(1.0, 2 * radius / max(float(np.abs(step).max()), _TINY))


def _lone_steps(point: _Point, targets: Targets) -> Floats:
    """For each weight, the change that would meet its target if the others stayed as they are."""
    unseen = point.moments.stderr / 4 + _TINY
    odds = np.log(
        np.maximum(point.moments.inside, unseen) / np.maximum(point.moments.outside, unseen)
    )
    # Bisection, but with many cuts at once where the arrays are too short to keep NumPy busy.
    cuts = min(max(_BUSY // len(odds), 2), 64)
    fractions = np.arange(1, cuts)[:, None] / cuts
    steps, span = np.full_like(odds, -_LONGEST), 2 * _LONGEST
    while span > 1e-9:
        tried = steps + span * fractions
        inside, outside, _ = _wanted(point.weights + tried, targets)
        span /= cuts
        steps += span * (np.log((inside + _TINY) / (outside + _TINY)) > odds + tried).sum(axis=0)
    downhill: Floats = np.where(steps * point.gradient < 0, steps, 0.0)
    return downhill


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
