"""`check` and the prompt say what was read, what was not, and what an answer is worth."""

import json
import re

import pytest
from programs import command

from pln_thrml import KnowledgeBase
from pln_thrml_ext.repl import Prompt

RAIN = "(rain (stv 0.2 0.9))\n((Implication rain wet) (CTV (stv 0.9 0.9) (stv 0.1 0.9)))\n"


@pytest.mark.parametrize(
    "atom",
    [
        "(Inheritance cat animal)",
        "((Inheritance cat animal) 0.9)",
        "(rain (Stv 0.9 0.9))",
        "(likes Al Bo (stv 0.9 0.9))",
        "(fact (rain (stv 0.9 0.9)))",
        "(: r (Implication a b))",
        "(: r (size a) 0.9)",
        "(compileadd kb (a (stv 1 1)))",
        "!(compileadd kb (IsA dog pet))",
        "(= (facts) ((a (stv 1 1))))",
    ],
)
def test_lookalikes_are_found_until_removed(atom):
    base = KnowledgeBase(f"{RAIN}{atom}")
    (finding,) = base.check()
    assert re.match("<text>:3: .* looks like a statement", str(finding))
    base.remove(list(base)[-1])
    assert base.check() == []


def test_programs_data_and_conclusions_are_no_lookalikes():
    base = KnowledgeBase(
        f"{RAIN} (point (3 4)) (: cat Type) (: f (-> A B)) (= (f $x) (thrml-mp $x (stv 1 1)))"
        "(= (prior) (stv 0.5 0.5)) (likes Al Bo) note ()"
    )
    assert (base.infer(), base.check()) == (1, [])


def test_check_counts_and_minds_a_file_without_statements(tmp_path):
    (rain := tmp_path / "rain.metta").write_text(RAIN)
    (none := tmp_path / "none.metta").write_text("(likes Al Bo)")
    finished = command("check", rain, none)
    assert finished.stdout == f"Read 2 statements.\n{none}: this file holds no statement\n"
    assert finished.exit_code == 1
    assert len(json.loads(command("check", rain, none, "--json").stdout)) == 1


@pytest.fixture
def enter(tmp_path, capsys):
    prompt = Prompt(tmp_path)
    (tmp_path / "rain.metta").write_text(f"{RAIN}((Implication hail ice) (stv 1 1))\n(IsA a b)")
    prompt.run_file(tmp_path / "rain.metta")

    def enter(text):
        prompt.enter(text)
        return capsys.readouterr().out

    assert re.match(r"Read 3 statements from .*\nWarning: .*:4: \(IsA a b\) looks", enter(""))
    return enter


def test_the_prompt_shows_meaningful_digits(enter):
    sampled = enter("!(thrml-mp (stv 0.8 0.9) (stv 0.9 0.85))")
    assert re.fullmatch(r"\[\(stv 0\.72\d? 0\.765\)]\n", sampled)
    assert enter("!(thrml-negation (stv 0.99999 1)) !(/ 1.0 8)") == "[(stv 1e-05 1)]\n[0.125]\n"


def test_the_prompt_explains_as_the_command_line_does(enter, tmp_path):
    shown = command("explain", tmp_path / "rain.metta", "wet").stdout
    assert enter("!(thrml-explain &self wet)") == shown


def test_the_prompt_shows_what_nothing_reaches_as_unknown(enter):
    for name in "thrml-query", "thrml-conclusions", "PLN.Query":
        assert enter(f"!({name} &self ice)") == "Unknown: no evidence reaches ice\n"
    assert enter("!(add-atom &self (x))") == "[()]\n"


def test_the_prompt_catches_slips(enter):
    assert "put ! before it: !(thrml-query &self wet)" in enter("(thrml-query &self wet)")
    assert "looks like a statement" in enter("(Inheritance cat animal)")
    assert "strength of snow is 2" in enter("(snow (stv 2 1))")
    assert enter("!(thrml-query &self rain)") == "[(stv 0.2 0.9)]\n"
