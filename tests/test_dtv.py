"""Distributional truth values, against plain Monte Carlo over the closed formulas."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from programs import about, error_message, result

import pln_thrml
from pln_thrml import dtv


def modus_ponens(a, ab):
    return a * ab + 0.02 * (1 - a)


def deduction(a, b, c, ab, bc):
    return ab * bc + (1 - ab) * np.clip((c - b * bc) / (1 - b), 0, 1)


def inversion(a, b, ab):
    return np.clip(a * ab / b, 0, 1)


def monte_carlo(formula, *premises):
    rng, weights = np.random.default_rng(0), [c / (1 - c) for _, c in premises]
    draws = formula(
        *[
            rng.beta(s * (w + 2), (1 - s) * (w + 2), 10**6)
            for (s, _), w in zip(premises, weights, strict=True)
        ]
    )
    weight = np.clip(draws.mean() * (1 - draws.mean()) / draws.var() - 3, 0, min(weights))
    return draws.mean(), weight / (weight + 1), draws


@pytest.mark.parametrize(
    ("formula", "premises"),
    [
        (modus_ponens, [(0.8, 0.9), (0.9, 0.85)]),
        (modus_ponens, [(0.5, 0.3), (0.5, 0.0)]),
        (deduction, [(0.1, 0.9), (0.3, 0.8), (0.4, 0.95), (0.8, 0.9), (0.7, 0.9)]),
        (inversion, [(0.2, 0.95), (0.4, 0.95), (0.8, 0.95)]),
        (inversion, [(0.05, 0.999), (0.1, 0.999), (0.8, 0.999)]),
    ],
)
def test_against_monte_carlo(formula, premises):
    strength, confidence, draws = monte_carlo(formula, *premises)
    found = dtv(getattr(pln_thrml, formula.__name__), *premises)
    assert found.strength == pytest.approx(strength, abs=0.005)
    assert found.method == "gibbs+beta-draws"
    assert found.confidence == pytest.approx(confidence, abs=0.02)
    assert found.quantiles([0.05, 0.5, 0.95]) == pytest.approx(
        np.quantile(draws, [0.05, 0.5, 0.95]), abs=0.02
    )


def test_sampling_noise_is_not_taken_for_uncertainty():
    assert dtv(pln_thrml.modus_ponens, (0.5, 1), (0.8, 1)).confidence > 0.9999


def test_from_metta_through_nested_calls_and_users_rules(metta):
    metta.run(
        "(= (twice $a $link $next) (thrml-mp (thrml-mp $a $link) $next)) (= (STV a) (stv 0.8 0.9))"
    )
    call = "(thrml-dtv (twice (STV a) (stv 0.9 0.8) (stv 0.7 0.95)))"
    strength, confidence, draws = monte_carlo(
        lambda a, ab, bc: modus_ponens(modus_ponens(a, ab), bc), (0.8, 0.9), (0.9, 0.8), (0.7, 0.95)
    )
    assert result(metta, call) == ("stv", about(float(strength)), about(float(confidence), 0.02))
    report = {name: values for name, *values in result(metta, f"(thrml-report {call})")[1:]}
    assert dict(report["quantiles"])[0.05] == pytest.approx(np.quantile(draws, 0.05), abs=0.02)


def test_bad_calls(metta):
    assert "give a rule call" in error_message(metta, "(thrml-dtv (stv 1 1))")
    assert "strength of X is 2" in error_message(metta, "(thrml-dtv (thrml-negation (stv 2 1)))")
    with pytest.raises(ValueError, match="not a batch"):
        dtv(pln_thrml.negate, ([0.1, 0.2], 0.9))


def test_plot():
    axes = dtv(pln_thrml.negate, (0.3, 0.9)).plot(Figure().add_subplot())
    grid, density = axes.lines[0].get_data()
    assert np.trapezoid(grid * density, grid) == pytest.approx(0.7, abs=0.01)
