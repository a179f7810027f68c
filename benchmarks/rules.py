"""Rule calls. Every sampler here draws 250,000 samples, which is a standard error of 0.001."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
from hyperon import MeTTa
from thrml import BlockGibbsSpec, FactorSamplingProgram, SamplingSchedule, sample_states

import pln_thrml
from benchmarks.measure import Figure, at_most, faster, in_turns, once, steady, warm
from pln_thrml.rules import formulas as rules
from pln_thrml.sampling.export import export

SAMPLES = 250_000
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
    graph = pln_thrml.deduction(*PREMISES).graph
    rebuilt = warm(lambda: _build_and_sample(graph))
    yield faster("A rule call in Python", call, "a stock program built each call", rebuilt, 500)
    formula = warm(lambda: rules.deduction(*[s for s, _ in PREMISES]).strength(), 0.1)
    yield faster("The same", call, "the closed formula in Python", formula)

    metta = MeTTa()
    metta.run("!(import! &self pln_thrml_ext)" + CLOSED_FORM)
    ours, theirs = in_turns(
        lambda: warm(lambda: metta.run(f"!(thrml-deduction {STVS})"), 0.3),
        lambda: warm(lambda: metta.run(f"!(closed-deduction {STVS})"), 0.3),
    )
    yield faster("`thrml-deduction` in hyperon", ours, "the closed formula in MeTTa", theirs, 4)

    strengths = np.random.default_rng(0).uniform(0.4, 0.6, (5, 10_000))
    batch = warm(lambda: pln_thrml.deduction(*[(s, 0.9) for s in strengths]))
    in_numpy = once(lambda: _sample_in_numpy(strengths))
    yield faster("10,000 deductions in one batch", batch, "vectorised NumPy", in_numpy, 3)

    yield _cold_script()
    yield steady("100,000 calls in Python", _changing_call, 100_000)
    program = "!(thrml-mp (stv {} 0.9) (stv 0.9 0.85))"
    yield steady("100,000 calls in hyperon", lambda i: metta.run(program.format(i / 1e5)), 100_000)


def _changing_call(index: int) -> object:
    return pln_thrml.modus_ponens((index / 1e5, 0.9), (0.9, 0.85))


def _build_and_sample(graph: pln_thrml.graph.FactorGraph) -> float:
    chains = 2500
    model = export(graph, chains)
    spec = BlockGibbsSpec(model.free_blocks, model.clamped_blocks)
    program = FactorSamplingProgram(spec, model.samplers, model.factors, [])
    schedule = SamplingSchedule(0, SAMPLES // chains, 1)

    def run(key: jax.Array, free: list[jax.Array]) -> list[jax.Array]:
        return sample_states(key, program, schedule, free, model.clamped_states, model.free_blocks)

    keys = jax.random.split(jax.random.key(0), chains)
    return float(jax.jit(jax.vmap(run))(keys, model.free_states)[-1].mean())


def _sample_in_numpy(strengths: np.ndarray) -> list[float]:
    rng = np.random.default_rng(0)
    first, second = rules.deduction(*strengths.astype(np.float32)).transitions
    answers = []
    for p_b, if_b, if_not_b in zip(first.if_true, second.if_true, second.if_false, strict=True):
        uniforms = rng.random((2, SAMPLES), np.float32)
        b = uniforms[0] < p_b
        c = b & (uniforms[1] < if_b) | ~b & (uniforms[1] < if_not_b)
        answers.append(np.count_nonzero(c) / SAMPLES)
    return answers


def _cold_script() -> Figure:
    def time(*command: object) -> float:
        return warm(lambda: subprocess.check_output([sys.executable, *command]), least=7)

    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "one.metta")
        script.write_text("!(import! &self pln_thrml_ext) !(thrml-mp (stv 0.8 0.9) (stv 0.9 0.85))")
        ours = time("-m", "hyperon.metta", script)
    imports = time("-c", "import jax, thrml")
    return at_most("A whole script with one rule call", ours, "`import jax, thrml`", imports, 2)
