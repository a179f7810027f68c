"""`pln-thrml run` and `pln-thrml repl`."""

import pexpect
import pytest
from programs import SCRIPTS, command

from benchmarks import knowledge_bases as shapes

IMPORT = "!(import! &self pln_thrml_ext:lib_pln)\n"


@pytest.fixture
def run(tmp_path):
    def run(program):
        (tmp_path / "main.metta").write_text(program)
        return command("run", tmp_path / "main.metta")

    return run


@pytest.mark.parametrize(
    ("setup", "space"),
    [
        (shapes.taxonomy(3000), "&self"),
        ("!(import! &self parts:big) !(import! &self parts:big)", "&self"),
        ("!(import! &kb parts:big)", "&kb"),
    ],
    ids=["inline", "imported", "imported apart"],
)
def test_a_program_may_have_any_size(run, tmp_path, setup, space):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "big.metta").write_text(shapes.taxonomy(3000))
    finished = run(
        f"\ufeff{IMPORT}{setup}\n"
        f"(= (above $x) (match {space} ((Inheritance $x $y) $tv) $y))\n"
        "!(above (above c3000))\n"
        f"!(test (let ($tv $ids) (PLN.Query {space} (IsA c3000 c187)) $tv) (stv 0.812 0.6561))"
    )
    assert (finished.exit_code, finished.stdout.splitlines()[-2:]) == (0, ["[c187]", "[True]"])


def test_new_spaces_and_bound_names(run):
    finished = run("!(bind! &s (new-space)) !(bind! n 5) (size n) !(match &self (size 5) &s)")
    assert finished.stdout.splitlines()[-1].startswith("[CSpace")


@pytest.mark.parametrize("others", [0, 20], ids=["listed", "indexed"])
def test_equal_numbers_are_one_term(run, others):
    rules = "".join(f"(= (f {number + 3}) other)" for number in range(others))
    finished = run(f"{rules} (= (f 2) two) !(f (/ 4.0 2)) !(match &self (= (f 2.0) $x) $x)")
    assert finished.stdout == "[two]\n[two]\n"


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("!(test 1 2)\n!(println! after)", "main.metta:2: test failed: got 1, expected 2"),
        ("\n!(thrml-mp (stv 2 1) (stv 1 1))", "main.metta:3: the strength of A is 2"),
        ("!(assertEqual 1 2)", "main.metta:2:"),
        ("(a (stv 1 1)", "main.metta:2: this ( is never closed"),
        ("(a (stv 1 7))\n!(PLN.Query &self a)", "main.metta:2: the confidence of a is 7"),
        ("!(import! &self nowhere)", "nowhere"),
    ],
)
def test_errors_end_the_run(run, program, message):
    finished = run(IMPORT + program)
    assert finished.exit_code == 1
    assert message in finished.stderr


@pytest.mark.filterwarnings("ignore:os.fork")
def test_the_repl_in_a_terminal(tmp_path):
    def start():
        terminal = pexpect.spawn(str(SCRIPTS / "pln-thrml"), ["repl"], cwd=tmp_path, timeout=60)
        terminal.expect("pln>")
        return terminal

    def type_in(keys, shown):
        terminal.send(keys)
        terminal.expect_exact(shown)

    def enter(keys, shown):
        type_in(f"{keys}\r", shown)
        terminal.expect("pln>")

    terminal = start()
    enter("(rain\r(stv 0.25 1)) (= (forever) (forever)) !(+ 20 22)", "[42]")
    type_in("!(thrml-neg\t", "ation")
    enter(" (stv 0.25 1))", "[(stv 0.75 1)]")
    enter("!(thrml-negation 3)", "Error: X is 3")
    for endless in ["(forever)", "(test (forever) 1)"]:
        type_in(f"!(println! (+ 700 77)) !{endless}\r", "777")
        type_in("\x03", "Cancelled")
        terminal.expect("pln>")
    enter("!(PLN.Query &self rain)", "(stv 0.25 1)")
    type_in("\x04", pexpect.EOF)
    assert terminal.wait() == 0

    terminal = start()
    type_in("\x1b[A", "PLN.Query &self rain")
    terminal.close()
