"""Lowering to a chip. The contract suite and the joint cases run on this back end too."""

import itertools
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import jax
import numpy as np
import pytest
from oracle import distributions
from programs import about, command, error_message, result
from test_backends import HARD, SOFT
from thrml import Block, SamplingSchedule, sample_states
from thrml.models import IsingSamplingProgram

import pln_thrml
from pln_thrml import Chip, KnowledgeBase, LimitError
from pln_thrml.chip.binary import binary_form
from pln_thrml.chip.check import violations
from pln_thrml.chip.lowering import cell_factors, lower, read_back
from pln_thrml.chip.pairwise import pairwise_form
from pln_thrml.graph import FactorGraph, Table
from pln_thrml.sampling import Request, backend
from pln_thrml.sampling.export import export_ising

RULES = {"modus_ponens": 2, "deduction": 5, "abduction": 5, "induction": 5, "inversion": 3}


def links(pairs, if_true=0.7, if_false=0.35):
    table = f"(CTV (STV {if_true} 0.9) (STV {if_false} 0.9))"
    return "(p0 (stv 0.6 0.9))" + "".join(f"((Implication p{a} p{b}) {table})" for a, b in pairs)


def assert_near_exact(base, given="", **settings):
    exact = base.conclusions("$x", given, backend="exact")
    found = base.conclusions("$x", given, backend="tsu", **settings)
    assert max(abs(found[term].strength - exact[term].strength) for term in exact) <= 0.02
    return next(iter(found.values())).chip_run


@pytest.mark.parametrize("name", RULES)
def test_rules_with_extreme_premises(name):
    rng, rule = np.random.default_rng(0), getattr(pln_thrml, name)
    strengths = rng.choice([0, 0.001, 0.999, 1, *rng.random(6)], (RULES[name], 40))
    strengths[:2][strengths[:2] == 0] = 0.001 * (name != "modus_ponens")
    premises = [(row, 0.9) for row in strengths]
    exact = rule(*premises, backend="exact").strength
    assert rule(*premises, backend="tsu").strength == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("name", sorted(SOFT.keys() - {"mixed loop", "five parents"}))
def test_before_rounding_the_lowering_is_exact(name):
    """The two graphs left out are too wide for the exact back end once lowered."""
    graph = SOFT[name]
    lowered = lower(binary_form(graph), Chip())
    readout = read_back(lowered.readouts, graph.values, len(lowered.layout.cells))
    cells = cell_factors(lowered.layout.edges, lowered.weights(30)[None], graph.size)
    whole = FactorGraph(readout.size, [*readout.factors, *cells])
    found = backend("exact")(whole, Request(range(graph.size))).probability[0]
    assert found == pytest.approx(distributions(graph, 0)[:, 1], abs=0.002)


@pytest.mark.parametrize("scale", [0.01, 0.1, 3])
@pytest.mark.parametrize("arity", range(1, 7))
def test_summing_out_the_helpers_gives_back_any_table(arity, scale):
    table = scale * np.random.default_rng(arity).normal(size=(1, *[2] * arity))
    biases, edges, couplings = pairwise_form(arity, [Table(range(arity), table)], max_weight=99)
    spins = 2.0 * np.indices((2,) * arity).reshape(arity, -1) - 1
    fields = biases[:, None] + 0 * spins[0]
    for (a, b), coupling in zip(edges, couplings, strict=True):
        fields[b] += coupling * spins[a]
    logs = (fields[:arity] * spins).sum(axis=0) + np.logaddexp(fields, -fields)[arity:].sum(axis=0)
    assert np.ptp(logs - table.ravel()) < 0.02


@pytest.mark.parametrize("given", ["", "seen", "either", "(Not seen) p0"])
def test_a_certain_gate(given):
    base = KnowledgeBase(
        links([(0, 1)], 0.1, 0.01)
        + "(rare (stv 0.01 0.9)) ((Implication (Or p1 rare) either) (CTV (STV 1 0.9) (STV 0 0.9)))"
        + "((Implication either seen) (CTV (STV 0.98 0.9) (STV 0.05 0.9)))"
    )
    assert_near_exact(base, given)


def test_a_hub_with_more_links_than_a_cell_has_wires():
    run = assert_near_exact(KnowledgeBase(links((0, leaf) for leaf in range(1, 15))))
    assert np.bincount(run.layout.holders[run.layout.holders >= 0]).max() > 1
    assert list(violations(run.layout.tiled())) == []


def test_another_lattice():
    chip = Chip(rows=9, columns=12, offsets=[(0, 1)])
    run = assert_near_exact(KnowledgeBase(links([(0, 1), (0, 2), (1, 2)])), chip=chip)
    ends = run.layout.cells[run.layout.edges]
    assert (np.abs(ends[:, 0] - ends[:, 1]).sum(axis=1) == 1).all()


@pytest.fixture(scope="module")
def layout():
    return pln_thrml.modus_ponens((0.8, 0.9), (0.9, 0.85), backend="tsu").chip_run.layout


def test_the_full_chip_runs_in_plain_thrml(layout):
    full = layout.tiled()
    assert len(full.cells) > 0.9 * 70 * 70
    assert list(violations(full)) == []
    model, blocks = export_ising(full)
    read = Block([model.nodes[cell] for cell in np.flatnonzero(full.holders == 1)])
    starts = [np.zeros(len(block), bool) for block in blocks]
    program, schedule = IsingSamplingProgram(model, blocks, []), SamplingSchedule(200, 20, 20)
    (samples,) = sample_states(jax.random.key(0), program, schedule, starts, [], [read])
    assert samples.mean() == pytest.approx(0.8 * 0.9 + 0.2 * 0.02, abs=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cells": [[0, 69], [0, 70]]}, "off the chip"),
        ({"cells": [[3, 3], [3, 3]]}, "used 2 times"),
        ({"cells": [[0, 0], [1, 4]]}, "no wire"),
        ({"cells": [[0, 0], [1, 1]]}, "one colour"),
        ({"edges": [[0, 1], [1, 0]]}, "coupled 2 times"),
        ({"biases": [0.0]}, "one weight for each"),
        ({"biases": [0, 4.5]}, "outside ±4"),
        ({"couplings": [np.nan]}, "outside ±4"),
        ({"couplings": [0.01]}, "more than 8 bits"),
    ],
)
def test_the_checker_finds_each_fault(layout, change, message):
    faulty = replace(layout, **{name: np.array(value) for name, value in change.items()})
    assert message in " ".join(violations(faulty))


@pytest.mark.parametrize("chip", [Chip(bits=3), Chip(max_weight=0.5)])
def test_a_refusal_names_weights_that_suffice(chip):
    base = KnowledgeBase(links([(0, 1), (1, 2)], 0.95, 0.1))
    with pytest.raises(LimitError) as refusal:
        base.conclusions(backend="tsu", chip=chip)
    weight, bits = re.search(r"needs ±(\S+) at (\d+) bits", str(refusal.value)).groups()
    assert_near_exact(base, chip=Chip(max_weight=float(weight), bits=int(bits)))


def test_a_refusal_names_a_size():
    chain = KnowledgeBase(links(itertools.pairwise(range(20))))
    with pytest.raises(LimitError, match="at least 20 cells, so 5×5"):
        chain.conclusions(backend="tsu", chip=Chip(rows=4, columns=4))
    with pytest.raises(LimitError) as refusal:
        backend("tsu")(SOFT["complete"], Request([0], chip=Chip(rows=4, columns=4)))
    side = int(re.search(r"fits on (\d+)", str(refusal.value))[1])
    assert backend("tsu")(SOFT["complete"], Request([0], chip=Chip(side, side))).chip_run


def test_what_would_not_mix_is_refused():
    with pytest.raises(pln_thrml.ConvergenceError, match="would not mix"):
        backend("tsu")(HARD["stiff loop"], Request([0], tolerance=0.001))


def test_a_proof_reports_its_cost():
    proved = KnowledgeBase("(A (stv 0.8 0.9)) ((Implication A B) (stv 0.9 0.9))").prove(
        "B", backend="tsu"
    )
    assert (proved.strength, len(proved.chip_run.layout.cells)) == (about(0.724, 0.02), 2)


def test_from_metta(metta):
    metta.run("!(thrml-set! backend tsu) !(thrml-set! chip (Chip (rows 2) (columns 4) (bits 9)))")
    _, value, *rest = result(metta, "(thrml-report (thrml-mp (stv 0.8 0.9) (stv 0.9 0.85)))")
    fields = {name: values for name, *values in rest}
    assert value == about(("stv", 0.724, 0.765), 0.02)
    assert (fields["cells"], fields["copies"] in ([3], [4])) == ([2], True)
    assert fields["estimated-joules"][0] >= 2 * fields["samples"][0] * 2e-15 * 0.95
    assert fields["sweeps-to-converge"][0] > 0


@pytest.mark.parametrize(
    ("chip", "message"),
    [
        ("big", "write (Chip"),
        ("(Chip (size 3))", "give any of rows"),
        ("(Chip (rows 2.5))", "rows is 2.5"),
        ("(Chip (max-weight 0))", "above 0"),
        ("(Chip (offsets (1 1)))", "odd sum"),
        ("(Chip (offsets (0 100001)))", "up to 100"),
        ("(Chip (offsets))", "give pairs"),
    ],
)
def test_a_bad_chip_is_named(metta, chip, message):
    assert message in error_message(metta, f"(thrml-set! chip {chip})")


def test_from_the_command_line(tmp_path):
    (kb := tmp_path / "kb.metta").write_text(links([(0, 1)]).replace("p0", '"<b>&amp;"'))
    options = "--backend", "tsu", "--chip", "(Chip (rows 20))", "--plot", tmp_path / "chip.svg"
    found = json.loads(command("explain", kb, "p1", "--json", *options).stdout)
    assert found["chip"]["cells"] == 2
    words = list(ElementTree.parse(tmp_path / "chip.svg").getroot().itertext())
    assert '"<b>&amp;"' in words
    assert any("20×70" in word for word in words)
