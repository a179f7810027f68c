"""The Python half of the binding to PeTTa, against a stand-in for the Prolog half."""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from programs import about, results

import pln_thrml_petta
from pln_thrml.knowledge.reader import read_term
from pln_thrml.knowledge.terms import Opaque
from pln_thrml_ext.on_petta.binding import Binding
from pln_thrml_ext.on_petta.wire import to_term, to_wire
from pln_thrml_ext.operations.table import OPERATIONS

PROLOG_SOURCE = Path(pln_thrml_petta.binding_file()).read_text()
HOUSE = """(rain (stv 0.2 0.9))
((Implication rain wet) (stv 0.9 0.9))
"""


class FakePeTTa:
    """Spaces as lists of wired atoms, with the predicates of binding.pl as methods."""

    def __init__(self, folder):
        self.spaces, self.noted = defaultdict(list), defaultdict(list)
        self.whole_reads = 0
        self.binding, self._folder = Binding(self._prolog), str(folder)

    def call(self, text):
        return list(map(to_term, self.binding.perform(to_wire(read_term(text)), self._folder)))

    def add(self, space, text):
        self.exchange(space, [], to_wire(read_term(f"({text})")))

    def _prolog(self, name, *arguments):
        parameters = ", ".join([r"\w+"] * (len(arguments) + 1))
        assert re.search(rf"^{name}\({parameters}\) :-", PROLOG_SOURCE, re.M)
        return getattr(self, name)(*arguments)

    def evaluate(self, term):
        is_operation = isinstance(term, list) and term[0] in OPERATIONS
        return self.binding.perform(term, self._folder) if is_operation else [term]

    def space_atoms(self, space):
        self.whole_reads += 1
        self.noted[space] = []
        return self.spaces[space]

    def changes(self, space):
        return self.noted.pop(space, [])

    def exchange(self, space, old, new):
        for atom in old:
            self.spaces[space].remove(atom)
        self.spaces[space] += new
        self.noted[space] += [("removed", atom) for atom in old] + [("added", atom) for atom in new]

    def new_space(self, space, atoms):
        self.spaces[space] = atoms

    def move_space(self, old, new):
        self.spaces[new] = self.spaces.pop(old)


@pytest.fixture
def petta(tmp_path):
    (tmp_path / "house.metta").write_text(HOUSE)
    return FakePeTTa(tmp_path)


@pytest.mark.parametrize(
    "call",
    [
        "(thrml-mp (stv 0.8 0.9) (stv 0.9 0.85))",
        "(thrml-mp (stv 2 0.9) (stv 0.9 0.85))",
        "(thrml-mp)",
        "(thrml-dtv (thrml-mp (stv 0.8 0.9) (stv 0.9 0.85)))",
        "(thrml-set! backend fast)",
        '(thrml-query (thrml-load "house.metta") rain (given wet))',
        '(thrml-query (thrml-load "none.metta") rain)',
        '(thrml-explain (thrml-load "house.metta") wet)',
        '(thrml-count (thrml-load "house.metta") $x1)',
        f"(PLN.Query ({HOUSE}) wet)",
    ],
)
def test_both_interpreters_give_the_same_results(petta, metta, call):
    metta.run("!(import! &self pln_thrml_ext:lib_pln)")
    assert petta.call(call) == results(metta, call)


def test_every_operation_is_offered_with_its_unevaluated_arguments(petta):
    types = dict(petta.binding.signatures("lib_thrml"))
    assert set(types) == {name for name in OPERATIONS if name.startswith("thrml-")}
    assert types["thrml-query"][:3] == ["->", "Atom", "%Undefined%"]
    assert "test" not in dict(petta.binding.signatures("lib_thrml_pln"))


def test_settings_last_and_reports_find_their_call(petta):
    petta.call("(thrml-set! backend exact)")
    assert petta.call("(thrml-mp (stv 1 1) (stv 0.5 1))") == [("stv", 0.5, 1.0)]
    assert ("method", "exact") in petta.call("(thrml-report (stv 0.5 1.0))")[0]


def test_an_error_among_the_arguments_is_the_result(petta):
    assert petta.call('(thrml-negation (Error (f) "no"))') == [("Error", ("f",), '"no"')]


def test_a_space_is_read_once_and_then_followed(petta):
    petta.add("&self", HOUSE)
    assert petta.call("(thrml-query &self rain)") == [("stv", 0.2, 0.9)]
    petta.exchange("&self", petta.spaces["&self"][:1], [["rain", ["stv", 0.7, 0.5]]])
    assert petta.call("(thrml-query &self rain)") == [("stv", 0.7, 0.5)]
    assert petta.whole_reads == 1


def test_a_space_is_read_again_after_a_rollback(petta):
    petta.add("&self", HOUSE)
    petta.call("(thrml-query &self rain)")
    petta.spaces["&self"][0] = ["rain", ["stv", 0.7, 0.5]]
    petta.noted["&self"].append(("unknown", []))
    assert petta.call("(thrml-query &self rain)") == [("stv", 0.7, 0.5)]


def test_a_loaded_space_is_prologs_and_can_be_renamed_changed_and_saved(petta, tmp_path):
    (made,) = petta.call('(thrml-load "house.metta")')
    petta.binding.rename(made, "&house")
    for call in ["(thrml-infer! &house)"] * 2 + ["(thrml-observe &house snow (stv 1 0.5))"]:
        assert petta.call(call) == [()]
    assert [atom[1][0] for atom in petta.spaces["&house"][2:]] == ["wet", "snow"]
    petta.call('(thrml-save &house "copy.metta")')
    assert (tmp_path / "copy.metta").read_text().startswith(f"{HOUSE}(Sentence (wet")
    assert petta.whole_reads == 0


def test_an_atom_that_prolog_cannot_hold_is_refused(petta, tmp_path):
    (tmp_path / "wide.metta").write_text(f"({'a ' * 1025})")
    ((_, _, message),) = petta.call('(thrml-load "wide.metta")')
    assert "more than the 1,024 parts" in message


@given(st.text(), st.text(), st.integers(), st.floats(allow_nan=False))
def test_any_value_comes_back_as_it_went(symbol, text, whole, real):
    value = [symbol, ("string", text), [whole, real, []], ("variable", "$x1"), ("other", ("f", 7))]
    value[0] = symbol.lower() if symbol in ("True", "False") else symbol
    assert repr(to_wire(to_term(value))) == repr(value)


@pytest.mark.parametrize("symbol", ["$x", '"a"', "a b", "(a)", "12", ""])
def test_a_symbol_is_never_taken_for_syntax(symbol):
    assert type(to_term(symbol)) is Opaque


def test_the_binding_needs_no_hyperon():
    program = "import sys; sys.modules['hyperon'] = None; import pln_thrml_ext.on_petta.binding"
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == 0


def test_py_call_takes_lists_and_gives_lists():
    answer = pln_thrml_petta.mp(pln_thrml_petta.negation(["stv", 0.2, 0.9]), ["stv", 0.9, 0.85])
    assert list(map(type, answer)) == [str, float, float]
    assert tuple(answer) == about(("stv", 0.724, 0.765))


def test_py_call_with_bad_input():
    with pytest.raises(ValueError, match="strength of X is 2"):
        pln_thrml_petta.negation(["stv", 2, 1])
