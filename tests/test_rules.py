import inspect
import math
import subprocess
import sys
import tracemalloc

import jax
import numpy as np
import pytest
from oracle import across, assert_close, assert_within_errors, pair

import pln_thrml as pln
from pln_thrml import hybrid
from pln_thrml.sampling import BACKENDS

EDGES = [0.0, 0.001, 0.999, 1.0]


def strength(rng):
    return rng.choice(EDGES) if rng.random() < 0.3 else rng.random()


def consequent(rng, s_x):
    """A link from X, and a base rate that agrees with it."""
    s_xy = strength(rng)
    return s_xy, s_x * s_xy + (1 - s_x) * strength(rng)


def antecedent(rng, s_y):
    """A base rate of X and a link to Y that agree with Y's."""
    s_yx, s_x = consequent(rng, s_y)
    return (min(s_y * s_yx / s_x, 1.0) if s_x else 0.5), s_x


def random_case(rule, rng):
    """Consistent strengths, the strength of what is given, and the right answer."""
    a = strength(rng)
    if rule == "modus_ponens":
        ab = strength(rng)
        return (a, ab), 1, lambda: sum([a * ab, (1 - a) * 0.02])
    if rule == "inversion":
        ab, b = consequent(rng, a)
        return (a, b, ab), b, lambda: pair(a, b, ab)[1, 1] / pair(a, b, ab)[:, 1].sum()
    if rule == "deduction":
        ab, b = consequent(rng, a)
        bc, c = consequent(rng, b)
        return (a, b, c, ab, bc), a, lambda: across(pair(a, b, ab), pair(b, c, bc))
    c = strength(rng)
    if rule == "induction":
        (ca, a), (cb, b) = consequent(rng, c), consequent(rng, c)
        return (a, b, c, ca, cb), a, lambda: across(pair(c, a, ca).T, pair(c, b, cb))
    (ac, a), (bc, b) = antecedent(rng, c), antecedent(rng, c)
    return (a, b, c, ac, bc), a, lambda: across(pair(a, c, ac), pair(b, c, bc).T)


def random_cases(rule, count):
    rng = np.random.default_rng(0)
    cases = [random_case(rule, rng) for _ in range(count)]
    strengths, truth = zip(*[(s, answer()) for s, given, answer in cases if given], strict=True)
    return [(column, 0.9) for column in np.transpose(strengths)], np.array(truth)


RULES = ["modus_ponens", "deduction", "abduction", "induction", "inversion"]


@pytest.mark.parametrize("rule", RULES)
def test_accuracy_and_calibration(rule):
    premises, truth = random_cases(rule, 4000)
    result = getattr(pln, rule)(*premises)
    errors = np.abs(result.strength - truth)
    assert errors.max() <= 0.005
    assert np.sqrt(np.mean(errors**2)) <= 0.0012
    assert result.stderr.max() <= 0.001
    assert result.conflict == ()

    # Equal premises share their samples, and a certain answer has no error to calibrate.
    _, distinct = np.unique(truth, return_index=True)
    noisy = distinct[(truth[distinct] > 1e-4) & (truth[distinct] < 1 - 1e-4)]
    inside = errors[noisy] <= 2 * result.stderr[noisy]
    assert_within_errors(inside.mean(), math.sqrt(0.954 * 0.046 / len(inside)), 0.954)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("rule", RULES)
def test_every_back_end_answers_every_rule(rule, backend):
    premises, truth = random_cases(rule, 20)
    result = getattr(pln, rule)(*premises, backend=backend)
    assert_close(result.strength, result, truth)
    assert result.method.startswith("gibbs" if backend == "auto" else backend)


def test_a_batch_gives_what_single_calls_give():
    rows = np.random.default_rng(0).random((70, 2))
    batch = pln.modus_ponens(rows, (0.9, 0.85))
    singles = [tuple(pln.modus_ponens(row, (0.9, 0.85))) for row in rows]
    assert list(zip(*batch, strict=True)) == singles


def test_premises_broadcast():
    result = pln.modus_ponens(([[0.0], [1.0]], 1), ([0.2, 0.4, 0.6], 1), backend="exact")
    assert result.strength == pytest.approx(np.array([[0.02] * 3, [0.2, 0.4, 0.6]]))
    assert result.confidence.shape == (2, 3)
    assert pln.modus_ponens(np.empty((0, 2)), (1, 1)).strength.shape == (0,)


def test_confidences():
    a, b, c, x, y = (0.2, 0.5), (0.4, 0.75), (0.3, 0.9), (0.5, 0.8), (0.6, 0.7)
    assert pln.modus_ponens(a, x).confidence == pytest.approx(0.4)
    for rule in (pln.deduction, pln.abduction, pln.induction):
        assert rule(a, b, c, x, y).confidence == pytest.approx(0.5 * 0.6 * 0.8 * 0.7)
    assert pln.inversion(a, b, x).confidence == pytest.approx(0.25 / 1.25)
    assert pln.inversion((0.2, 1), (0.4, 1), (0.5, 1)).confidence == 1
    assert pln.inversion((0.2, 1), (0.4, 1), (0, 1)).confidence == 0


def test_abduction_derives_a_missing_base_rate():
    result = pln.abduction((0.1, 1), (0.2, 1), (0.5, 1), (0.9, 1), background=0.1, backend="exact")
    c = 0.2 * 0.9 + 0.8 * 0.1
    assert result.strength == pytest.approx(across(pair(0.1, c, 0.5), pair(0.2, c, 0.9).T))


@pytest.mark.parametrize(
    ("x", "y", "pooled"),
    [
        ((0.8, 0.75), (0.4, 0.5), (0.7, 0.8)),
        ((0.8, 1), (0.4, 0.999999), (0.8, 1)),
        ((0.8, 1), (0.4, 1), (0.6, 1)),
        ((0.8, 0), (0.4, 0), (0.6, 0)),
        ((0.8, 0), (0.4, 0.3), (0.4, 0.3)),
    ],
)
def test_revision(x, y, pooled):
    assert tuple(pln.revise(x, y)) == tuple(pln.revise(y, x)) == pytest.approx(pooled)


def test_contradictory_premises_are_clipped_and_named():
    # Half of B is in C, which is more than all of C.
    result = pln.deduction((0.1, 1), (0.6, 1), (0.1, 1), (0.5, 1), (0.5, 1), backend="exact")
    assert (*result, result.conflict) == (pytest.approx(0.25), 0, ("B", "C", "BC"))


def test_a_link_above_what_its_base_rates_allow_is_not_confident():
    result = pln.deduction(*[(s, 0.9) for s in (0.9, 0.1, 0.3, 0.9, 0.9)])
    assert (result.confidence, result.conflict) == (0, ("A", "B", "AB"))


@pytest.mark.parametrize("misfit", [0, 0.001, 0.03, 0.1, 0.2])
def test_confidence_falls_in_proportion_to_the_misfit(misfit):
    """With these base rates, P(B | A) lies from 0.25 to 0.5, and P(C | B) may be anything."""
    a, b, c, kept = (0.8, 1), (0.4, 1), (0.5, 1), max(1 - 10 * misfit, 0)
    for ab in 0.5 + misfit, 0.25 - misfit:
        found = [
            pln.deduction(a, b, c, (ab, 1), (0.5, 1)),
            pln.abduction(a, c, b, (ab, 1), (0.5, 1)),
            pln.induction(b, (0.5, 1), a, (ab, 1), (0.5, 1)),
        ]
        assert [result.confidence for result in found] == pytest.approx([kept * ab * 0.5] * 3)
        assert pln.inversion(a, b, (ab, 1)).confidence == pytest.approx(kept)
        names = [("A", "B", "AB"), ("A", "C", "AC"), ("A", "C", "CA")] if misfit else [()] * 3
        assert [result.conflict for result in found] == names


def test_a_distribution_loses_confidence_in_the_same_proportion():
    result = pln.dtv(pln.inversion, (0.8, 1), (0.4, 1), (0.53, 1), backend="exact")
    assert (result.confidence, result.conflict) == (pytest.approx(0.7), ("A", "B", "AB"))


def test_an_assumed_base_rate_contradicts_nothing_by_itself():
    assert pln.abduction((0.5, 1), (0.5, 1), (0.8, 1), (0.7, 1)).conflict == ()
    # This would put three quarters of A inside a B that is a fifth of its size.
    result = pln.abduction((0.5, 1), (0.1, 1), (0.9, 1), (0.9, 1))
    assert (result.confidence, result.conflict) == (0, ("A", "B", "AC", "BC"))


@pytest.mark.parametrize("backend", ["auto", "stock", "tsu"])
def test_a_strength_is_0_or_1_only_where_that_is_forced(backend):
    def strength(a, ab):
        return pln.modus_ponens((a, 1), (ab, 1), background=0, backend=backend).strength

    assert 0 < strength(1e-9, 1) < 0.02
    assert 0.98 < strength(1 - 1e-9, 1) < 1
    assert (strength(0, 1), strength(0.5, 0), strength(1, 1)) == (0, 0, 1)


def test_premises_have_names():
    a, b, c, ac, bc = (0.1, 0.9), (0.3, 0.8), (0.4, 0.7), (0.8, 0.6), (0.9, 0.5)
    assert pln.modus_ponens(AB=ac, A=a) == pln.modus_ponens(a, ac)
    assert pln.deduction(A=a, B=b, C=c, AB=ac, BC=bc) == pln.deduction(a, b, c, ac, bc)
    whole, without_c = pln.abduction(a, b, c, ac, bc), pln.abduction(a, b, ac, bc)
    assert pln.abduction(A=a, B=b, C=c, AC=ac, BC=bc) == whole != without_c
    assert pln.abduction(a, b, c, AC=ac, BC=bc) == pln.abduction(a, b, ac, bc, C=c) == whole
    assert pln.abduction(a, b, AC=ac, BC=bc) == pln.abduction(a, b, ac, BC=bc) == without_c
    with pytest.raises(ValueError, match="give A B C AC BC"):
        pln.abduction(a, b, C=c, AC=ac)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_rule_takes_constants_inside_jit(backend):
    def call():
        return pln.modus_ponens((0.8, 0.9), (0.9, 0.85), backend=backend).strength

    assert jax.jit(lambda x: x * call())(2.0) == pytest.approx(2 * call())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pln.negate(("0.5", 1)), 'the strength of X is "0.5"'),
        (lambda: pln.negate((0.5, True)), "the confidence of X is True"),
        (lambda: pln.negate((0.5, None)), "the confidence of X is None"),
        (lambda: pln.negate(([0.5, True], 1)), r"the strength of X\[1\] is True"),
        (lambda: pln.negate((np.array([0, 1, np.nan]), 1)), r"the strength of X\[2\] is nan"),
        (lambda: pln.negate(0.5), "X is 0.5; give a truth value"),
        (lambda: pln.negate([0.1, 0.2, 0.3]), "give a truth value"),
        (lambda: pln.revise(([0, 1], 1), ([0, 1, 1], 1)), "arrays of one shape"),
        (lambda: pln.inversion((0, 1), ([1, 0], 1), (1, 1)), r"B\[1\], whose strength is 0"),
        (lambda: pln.negate((1, 1), sede=1), "no setting sede"),
        (lambda: pln.c2w(2), "is 2; give a number from 0 to 1"),
        (lambda: pln.w2c(-1), "0 or more"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


BASE = {"s_A": 0.1, "c_A": 0.9, "s_B": 0.3, "c_B": 0.8}
AB, BC = {"s_AB": 0.8, "c_AB": 0.5}, {"s_BC": 0.95, "c_BC": 0.9}
AC = {"s_AC": 0.8, "c_AC": 0.5}
MP = {"s_A": 0.8, "c_A": 0.9, "s_AB": 0.9, "c_AB": 0.85}, (0.724, 0.765)
DEDUCTION = BASE | {"s_C": 0.4, "c_C": 0.9} | AB | BC, (0.79286, 0.342)
ABDUCTION = BASE | AC | BC, (across(pair(0.1, 0.299, 0.8), pair(0.3, 0.299, 0.95).T), 0.342)
INVERSION = BASE | AB, (0.8 / 3, 4 / 19)
REVISION = {"s1": 0.8, "c1": 0.75, "s2": 0.4, "c2": 0.5}, (0.7, 0.8)


@pytest.mark.parametrize(
    ("function", "arguments", "expected", "tolerance"),
    [
        (pln.unified_modus_ponens, *MP, 0.005),
        (pln.unified_deduction, *DEDUCTION, 0.005),
        (pln.unified_abduction, *ABDUCTION, 0.005),
        (hybrid.hybrid_modus_ponens, *MP, 0.005),
        (hybrid.hybrid_deduction, *DEDUCTION, 0.005),
        (hybrid.hybrid_abduction, *ABDUCTION, 0.005),
        (hybrid.hybrid_inversion, *INVERSION, 0.005),
        (pln.unified_inversion, *INVERSION, 1e-12),
        (pln.inversion_bayes, *INVERSION, 1e-12),
        (pln.inversion_pln, BASE | AB, (0.8, 0.24), 1e-12),
        (pln.unified_revision, *REVISION, 1e-12),
        (pln.revision, *REVISION, 1e-12),
        (pln.c_modus_ponens, {"c_A": 0.9, "c_AB": 0.5}, 0.45, 1e-12),
        (pln.c_deduction, AB | BC, 0.342, 1e-12),
        (pln.c_abduction, AC | BC, 0.342, 1e-12),
        (pln.c2w, {"c": 0.75}, 3, 1e-12),
        (pln.c2w, {"c": 1}, math.inf, 0),
        (pln.w2c, {"w": 3}, 0.75, 1e-12),
        (pln.w2c, {"w": math.inf}, 1, 0),
        (pln.stv_to_beta_params, {"strength": 0.8, "confidence": 0.75}, (4, 1), 1e-12),
    ],
)
def test_pln_thrml_names(function, arguments, expected, tolerance):
    assert list(inspect.signature(function).parameters)[: len(arguments)] == list(arguments)
    result = function(**arguments)
    assert result == function(*arguments.values())
    if function in (pln.unified_modus_ponens, pln.unified_deduction, pln.unified_abduction):
        *result, metadata = result
        assert metadata["converged"]
        assert 0 < metadata["stderr"] <= 0.001
    assert result == pytest.approx(expected, abs=tolerance)


def test_changing_premises_compile_nothing_and_keep_nothing(caplog):
    def calls(seed):
        for a, ab in np.random.default_rng(seed).random((500, 2)).tolist():
            pln.modus_ponens((a, 0.9), (ab, 0.9), seed=seed, tolerance=0.001 + a / 100)

    calls(0)
    tracemalloc.start()
    with jax.log_compiles():
        calls(1)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert not caplog.records
    assert kept < 100_000


def test_the_engine_never_imports_hyperon():
    code = "import sys, pln_thrml as p; p.modus_ponens((1, 1), (1, 1)); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "thrml" in modules
    assert not [name for name in modules if name.startswith("hyperon")]
