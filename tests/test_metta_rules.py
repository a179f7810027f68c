import math

import numpy as np
import pytest
from hyperon import Environment, MeTTa
from oracle import marginals
from programs import about, error_message, result, results

import pln_thrml as pln
from pln_thrml.graph import ising_graph
from pln_thrml_ext.operations.table import OPERATIONS

MP = "(thrml-mp (stv 0.8 0.9) (stv 0.9 0.85))"
ONE = "(stv 1 1)"


def test_metta_and_python_agree(metta):
    assert result(metta, MP) == ("stv", *pln.modus_ponens((0.8, 0.9), (0.9, 0.85)))
    assert result(metta, MP) == about(("stv", 0.724, 0.765))


def test_integers_are_ordinary_input(metta):
    assert result(metta, f"(thrml-mp {ONE} (stv 0 1))") == ("stv", 0.0, 1.0)


def test_calls_nest_and_take_computed_arguments(metta):
    call = f"(thrml-mp {MP} (stv (- 1 0.3) 0.9))"
    assert result(metta, call) == about(("stv", 0.5123, 0.6885))


def test_each_alternative_gets_an_answer(metta):
    answers = results(metta, f"(thrml-mp (superpose ((stv 0 1) {ONE})) {ONE})")
    assert sorted(answers) == [about(("stv", 0.02, 1.0)), ("stv", 1.0, 1.0)]


def test_results_can_be_stored_matched_and_computed_with(metta):
    metta.run(f"!(let $tv {MP} (add-atom &self (wet $tv)))")
    assert result(metta, "(match &self (wet (stv $s $c)) (* 2 $s))") == about(1.448, 0.01)
    assert result(metta, f"(let $tv {MP} (match &self ($what $tv) $what))") == "wet"


def test_rule_files_import_the_extension_too(metta, tmp_path):
    for name in ("left", "right"):
        (tmp_path / f"{name}.metta").write_text(f"!(import! &self pln_thrml_ext) (= ({name}) {MP})")
    metta.run("!(import! &self left) !(import! &self right) !(thrml-set! background 1)")
    assert result(metta, "(left)") == result(metta, "(right)") == about(("stv", 0.92, 0.765))


def test_settings_take_effect_in_their_own_runner(metta):
    default = result(metta, MP)
    metta.run("!(thrml-set! seed 1)")
    assert result(metta, MP) != default
    metta.run("!(thrml-set! tolerance 0.0002)")
    assert result(metta, f"(thrml-report {MP})")[2][1] <= 0.0002
    metta.run("!(thrml-set! backend exact)")
    assert result(metta, MP) == about(("stv", 0.724, 0.765), 1e-12)

    other = MeTTa(env_builder=Environment.custom_env(config_dir=""))
    other.run("!(import! &self pln_thrml_ext)")
    assert result(other, MP) == default


def report(metta, call):
    head, *fields = result(metta, f"(thrml-report {call})")
    assert head == "Report"
    return {name: values for name, *values in fields}


def test_the_report_holds_the_ising_model_that_was_sampled(metta):
    metta.run(f"(= (wet) {MP})")
    fields = report(metta, "(wet)")
    assert ("stv", *fields["stv"]) == result(metta, MP)
    # Successive sweeps are correlated, so they are worth less than independent samples.
    assert math.sqrt(0.724 * 0.276 / fields["samples"][0]) < fields["stderr"][0] <= 0.001
    assert fields["method"] == ["gibbs"]
    assert fields["spins"] == ["A", "B"]
    ((_, _, coupling),) = fields["couplings"]
    graph = ising_graph([bias for _, bias in fields["biases"]], ([[0, 1]], [coupling]))
    assert marginals(graph) == pytest.approx(np.array([0.8, 0.724]))


def test_the_report_names_contradictory_premises(metta):
    fields = report(metta, "(thrml-inversion (stv 0.9 0.9) (stv 0.1 0.9) (stv 0.9 0.9))")
    assert (fields["stv"], fields["conflict"]) == ([1.0, 0.0], ["A", "B", "AB"])


def test_a_closed_form_rule_reports_no_samples(metta):
    fields = report(metta, f"(thrml-negation {ONE})")
    assert (fields["samples"], fields["method"]) == ([0], ["exact"])


@pytest.mark.parametrize("name", [name for name in OPERATIONS if name.startswith("thrml-")])
def test_help(metta, capfd, name):
    metta.run(f"!(help! {name})")
    assert capfd.readouterr().out.count(f"Function {name}") == 1


@pytest.mark.parametrize(
    ("call", "python"),
    [
        (f"(thrml-mp (stv 1.5 1) {ONE})", lambda: pln.modus_ponens((1.5, 1), (1, 1))),
        (f"(thrml-mp {ONE} (stv 1 -1))", lambda: pln.modus_ponens((1, 1), (1, -1))),
        ("(thrml-negation (stv (/ 0.0 0.0) 1))", lambda: pln.negate((math.nan, 1))),
        ("(thrml-negation (stv 1 (/ 1.0 0.0)))", lambda: pln.negate((1, math.inf))),
        ("(thrml-negation (stv True 1))", lambda: pln.negate((True, 1))),
        (f"(thrml-induction (stv 0 1) {ONE * 4})", lambda: pln.induction((0, 1), *[(1, 1)] * 4)),
        ("(thrml-set! speed 1)", lambda: pln.negate((1, 1), speed=1)),
        ("(thrml-set! seed 1.5)", lambda: pln.negate((1, 1), seed=1.5)),
        ("(thrml-set! seed True)", lambda: pln.negate((1, 1), seed=True)),
        ("(thrml-set! tolerance 0)", lambda: pln.negate((1, 1), tolerance=0)),
        ("(thrml-set! background 2)", lambda: pln.negate((1, 1), background=2)),
        ("(thrml-set! backend fast)", lambda: pln.negate((1, 1), backend="fast")),
    ],
)
def test_bad_input_gives_pythons_message(metta, call, python):
    with pytest.raises(ValueError, match=r"; (give|choose)") as raised:
        python()
    assert error_message(metta, call) == str(raised.value)
    assert result(metta, MP) == about(("stv", 0.724, 0.765))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("(thrml-negation (stv high 1))", "the strength of X is high; give a number"),
        ("(thrml-negation (stv .5 1))", "the strength of X is .5; give a number"),
        ('(thrml-negation (stv "1" 1))', 'the strength of X is \\"1\\"; give a number'),
        ("(thrml-negation (stv 1 $c))", "the confidence of X is the unbound variable $c"),
        (f"(thrml-mp {ONE} $link)", "AB is the unbound variable $link"),
        (f"(thrml-mp (STV cat) {ONE})", "A is (STV cat), which no (= (STV cat) …) defines"),
        ("(thrml-negation (stv 1))", "X is (stv 1); give a truth value"),
        ("(thrml-negation (0.5 0.5))", "X is (0.5 0.5); give a truth value"),
        (f"(thrml-mp (thrml-negation 7) {ONE})", "X is 7; give a truth value"),
        ("(thrml-report (thrml-negation 7))", "X is 7; give a truth value"),
        ("(thrml-report cat)", "not the result of a recent rule call"),
        (f"(thrml-mp {ONE})", "this call has 1 argument; give 2 (A AB)"),
        ("(thrml-abduction)", "this call has 0 arguments; give 5 (A B C AC BC) or 4 (A B AC BC)"),
        (f"(thrml-deduction {ONE * 10})", "this call has 10 arguments; give 5 (A B C AB BC)"),
        ("(thrml-set! seed)", "give 2 (name value)"),
    ],
)
def test_bad_atoms_are_named(metta, call, message):
    assert message in error_message(metta, call)
