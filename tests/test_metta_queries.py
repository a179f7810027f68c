"""The joint model from MeTTa and from the command line."""

import json
from xml.etree import ElementTree

import pytest
from programs import about, command, error_message, result, results

from benchmarks import knowledge_bases as shapes

RAIN = """(Sentence (rain (stv 0.2 0.9)) (1))
(Sentence ((Implication rain wet) (stv 0.9 0.9)) (2))
"""


@pytest.fixture(params=["&self", "&kb", "(kb)"])
def kb(request, metta, tmp_path):
    (tmp_path / "rain.metta").write_text(RAIN)
    setups = {
        "&self": RAIN,
        "&kb": '!(bind! &kb (thrml-load "rain.metta"))',
        "(kb)": f"(= (kb) ({RAIN}))",
    }
    metta.run(setups[request.param])
    return request.param


def test_questions(metta, kb):
    assert result(metta, f"(thrml-query {kb} wet)") == about(("stv", 0.196, 0.222), 0.015)
    assert result(metta, f"(thrml-query {kb} rain (given wet))")[1] == about(0.918, 0.015)
    assert dict(results(metta, f"(thrml-conclusions {kb} $x (given rain))")) == {
        "rain": ("stv", 1.0, 1.0),
        "wet": about(("stv", 0.9, 0.9), 0.015),
    }
    head, *fields = result(metta, f"(thrml-explain {kb} wet)")
    report = {name: values for name, *values in fields}
    assert (head, sorted(ids for _, _, ids in report["used"])) == ("Report", [(1,), (2,)])
    assert (report["missing-base-rates"], report["background"]) == (["wet"], [about(0.4)])
    assert report["spins"] == ["rain", "wet"]


@pytest.mark.parametrize("kb", ["&self", "&kb"], indirect=True)
def test_inference_replaces_its_own_conclusions(metta, kb):
    stored = f"(match {kb} (Sentence (wet $tv) $ids) ($tv $ids))"
    metta.run(f"!(thrml-infer! {kb}) !(thrml-infer! {kb})")
    assert result(metta, stored) == about((("stv", 0.196, 0.222), ("thrml-inferred", 1, 2)), 0.015)
    metta.run(f"!(remove-atom {kb} (Sentence (rain (stv 0.2 0.9)) (1)))")
    assert result(metta, f"(thrml-query {kb} wet)")[2] == 0
    metta.run(f"!(thrml-infer! {kb})")
    assert results(metta, stored) == []


def test_inference_that_would_break_a_native_space_adds_nothing(metta):
    metta.run(shapes.implication_tree(600))
    assert "thrml-load" in error_message(metta, "(thrml-infer! &self)")
    assert results(metta, "(match &self (Sentence $s $ids) $s)") == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("(thrml-query &self wte)", "did you mean wet?"),
        ("(thrml-query &self wet rain)", "GIVEN is rain"),
        ("(thrml-query &self)", "give 2 (KB TERM) or 3"),
        ("(thrml-infer! ((a (stv 1 1))))", "give a space"),
    ],
)
def test_bad_calls(metta, call, message):
    metta.run(RAIN)
    assert message in error_message(metta, call)


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "kb.metta").write_text(text)
        return tmp_path / "kb.metta"

    return write


def test_query_command(file):
    exact = ["--backend", "exact"]
    assert command("query", file(RAIN), "wet", *exact).stdout == "(wet (stv 0.196 0.2222))\n"
    assert "0.81" in command("query", file(RAIN), "wet", "--background", "0.02").stdout
    entries = json.loads(command("query", file(RAIN), "$x", "-g", "wet", "--json", *exact).stdout)
    assert {entry["term"]: entry["strength"] for entry in entries} == {
        "rain": about(0.918),
        "wet": 1,
    }
    failed = command("query", file(RAIN), "wte")
    assert (failed.exit_code, "did you mean wet" in failed.stderr) == (1, True)


@pytest.mark.parametrize("name", ['"a \\"b\\" \\\\N (c)"', "<b>x</b>", '"&lt;{a|b}[c]"', "猫"])
def test_names_stay_text_in_pictures_and_json(file, tmp_path, name):
    path = file(RAIN.replace("wet", name))
    finished = command("explain", path, name, "--json", "--plot", tmp_path / "why.svg")
    found = json.loads(finished.stdout)
    assert (found["term"], [entry["line"] for entry in found["used"]]) == (name, [1, 2])
    assert (found["method"], found["missing_base_rates"]) == ("exact", [name])
    assert name in ElementTree.parse(tmp_path / "why.svg").getroot().itertext()


def test_pictures_are_svg_or_png(file, tmp_path):
    assert (
        "kb.metta:2:" in command("explain", file(RAIN), "wet", "--plot", tmp_path / "a.png").stdout
    )
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert (
        ".svg or .png" in command("explain", file(RAIN), "wet", "--plot", tmp_path / "a.gif").stderr
    )


def test_check_command(file):
    assert command("check", file(RAIN)).exit_code == 0
    path = file(
        """((Implication a b) (stv 0.9 0.9))
        ((Implication b a) (stv 0.9 0.9))
        ((Implication a (Not c)) (stv 0.9 0.9))
        ((Implication a c) (stv 0.9 0.9))
        (= (STV big) (stv 0.9 0.9)) (= (STV rare) (stv 0.1 0.9))
        ((Inheritance big rare) (stv 0.9 0.9))
        (= (STV x) (stv 0.5 1)) (= (STV y) (stv 0.5 1)) (= (STV z) (stv 0.5 1))
        ((Implication x y) (stv 1 0.9)) ((Implication y z) (stv 1 0.9))
        ((Implication x z) (stv 0 0.9))"""
    )
    finished = command("check", path, "--json")
    lines = [
        [entry["line"] for entry in found["statements"]] for found in json.loads(finished.stdout)
    ]
    assert (finished.exit_code, lines) == (1, [[3, 4], [5, 5, 6], [8, 8, 9]])
    assert "kb.metta:6: ((Inheritance big rare)" in command("check", path).stdout
