"""Rule calls. Each peer makes as many counted Gibbs sweeps as we do, and so has the same error."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import jax
import numpy as np
from hyperon import MeTTa
from scipy.special import expit
from thrml import (
    Block,
    BlockGibbsSpec,
    FactorSamplingProgram,
    SamplingSchedule,
    SpinNode,
    sample_states,
)
from thrml.models import SpinEBMFactor, SpinGibbsConditional

import pln_thrml
from benchmarks.measure import Figure, at_most, faster, in_turns, once, steady, warm
from pln_thrml.rules import formulas as rules
from pln_thrml.rules.chains import ising_weights

BURN_IN = 16
PREMISES = (0.1, 0.9), (0.3, 0.9), (0.4, 0.9), (0.8, 0.9), (0.95, 0.9)
STVS = " ".join(f"(stv {s} {c})" for s, c in PREMISES)
CLOSED_FORM = """
(= (within $low $x $high) (and (<= $low $x) (<= $x $high)))
(= (coherent $x $y $xy)
   (and (> $x 0) (within (/ (- (+ $x $y) 1) $x) $xy (/ $y $x))))
(= (closed-deduction (stv $a $ca) (stv $b $cb) (stv $c $cc) (stv $ab $cab) (stv $bc $cbc))
   (if (and (coherent $a $b $ab) (coherent $b $c $bc))
       (stv (if (> $b 0.9999) $c (+ (* $ab $bc) (/ (* (- 1 $ab) (- $c (* $b $bc))) (- 1 $b))))
            (* (* $ab $bc) (* $cab $cbc)))
       (stv 1 0)))
"""


def figures(options: object) -> Iterator[Figure]:
    call = warm(lambda: pln_thrml.deduction(*PREMISES))
    found = pln_thrml.deduction(*PREMISES)
    rebuilt = warm(lambda: _stock_program(found.samples, 4096)(_weights(found)))
    yield faster("A rule call in Python", call, "a stock program built each call", rebuilt, 500)
    programs = [_stock_program(found.samples, copies) for copies in (256, 1024, 4096)]
    kept = min(warm(partial(run, _weights(found))) for run in programs)
    assert abs(programs[0](_weights(found)) - found.strength) < 0.01
    yield faster("The same", call, "a stock program compiled once, well batched", kept, 4)
    formula = warm(lambda: rules.deduction(*[s for s, _ in PREMISES]).strength(), 0.1)
    yield faster("The same", call, "the closed formula in Python", formula)

    metta = MeTTa()
    metta.run("!(import! &self pln_thrml_ext)" + CLOSED_FORM)
    ours, theirs = in_turns(
        lambda: warm(lambda: metta.run(f"!(thrml-deduction {STVS})"), 0.3),
        lambda: warm(lambda: metta.run(f"!(closed-deduction {STVS})"), 0.3),
    )
    yield faster("`thrml-deduction` in hyperon", ours, "the closed formula in MeTTa", theirs, 3)

    strengths = np.random.default_rng(0).uniform(0.4, 0.6, (5, 10_000))
    batch = warm(lambda: pln_thrml.deduction(*[(s, 0.9) for s in strengths]))
    found = pln_thrml.deduction(*[(s, 0.9) for s in strengths])
    in_numpy = once(lambda: _gibbs_in_numpy(_weights(found), found.samples))
    yield faster("10,000 deductions in one batch", batch, "Gibbs in NumPy", in_numpy, 10)

    yield _cold_script()
    yield steady("100,000 calls in Python", _changing_call, 100_000)
    program = "!(thrml-mp (stv {} 0.9) (stv 0.9 0.85))"
    yield steady("100,000 calls in hyperon", lambda i: metta.run(program.format(i / 1e5)), 100_000)


def _changing_call(index: int) -> object:
    return pln_thrml.modus_ponens((index / 1e5, 0.9), (0.9, 0.85))


def _weights(deduction: pln_thrml.Conclusion) -> np.ndarray:
    """For each deduction: the bias of B with A clamped, that of C, and their coupling."""
    biases, couplings = ising_weights(deduction.graph)
    return np.stack([biases[:, 1] + couplings[:, 0], biases[:, 2], couplings[:, 1]], dtype="f4")


def _stock_program(samples: int, copies: int) -> Callable[[np.ndarray], float]:
    """Copies of the graph side by side in two blocks, which is several times faster than `vmap`."""
    b, c = (Block([SpinNode() for _ in range(copies)]) for _ in range(2))
    schedule = SamplingSchedule(BURN_IN, samples // copies, 1)

    @jax.jit
    def run(key: jax.Array, weights: jax.Array) -> jax.Array:
        scopes = [b], [c], [b, c]
        factors = [
            SpinEBMFactor(scope, weight.repeat(copies))
            for scope, weight in zip(scopes, weights, strict=True)
        ]
        conditionals = [SpinGibbsConditional()] * 2
        program = FactorSamplingProgram(BlockGibbsSpec([b, c], []), conditionals, factors, [])
        starts = list(jax.random.bernoulli(key, shape=(2, copies)))
        return sample_states(key, program, schedule, starts, [], [c])[0].mean()

    key = jax.random.key(0)
    return lambda weights: float(run(key, weights))


def _gibbs_in_numpy(weights: np.ndarray, samples: int, chains: int = 4) -> np.ndarray:
    """Every deduction at once, with as many chains as fit the cache, and σ taken beforehand."""
    rng, (bias_b, bias_c, coupling) = np.random.Generator(np.random.SFC64(0)), weights
    after_false = expit(2 * (np.array([bias_b, bias_c]) - coupling))
    gains = expit(2 * (np.array([bias_b, bias_c]) + coupling)) - after_false
    c, counts = rng.random((chains, len(coupling))) < 0.5, np.zeros((chains, len(coupling)), "u4")
    for sweep in range(-BURN_IN, samples // chains):
        b = rng.random(c.shape, np.float32) < after_false[0] + gains[0] * c
        c = rng.random(c.shape, np.float32) < after_false[1] + gains[1] * b
        if sweep >= 0:
            counts += c
    return counts.sum(axis=0) / samples


def _cold_script() -> Figure:
    def time(*command: object) -> float:
        return warm(lambda: subprocess.check_output([sys.executable, *command]), least=7)

    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "one.metta")
        script.write_text("!(import! &self pln_thrml_ext) !(thrml-mp (stv 0.8 0.9) (stv 0.9 0.85))")
        ours = time("-m", "hyperon.metta", script)
    imports = time("-c", "import jax, thrml")
    return at_most("A whole script with one rule call", ours, "`import jax, thrml`", imports, 2)
