"""Every example in metta/ and in the manual runs, and gives the answers that it states."""

import doctest
import re

import pytest
from hyperon import Environment, MeTTa
from programs import ROOT, about

from pln_thrml.knowledge.reader import read_term, read_terms

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))


PROGRAMS = {path.name: path.read_text() for path in sorted(ROOT.glob("metta/*.metta"))}
PROGRAMS |= {page.name: program for page in PAGES if (program := blocks(page, "metta"))}


@pytest.mark.parametrize("name", PROGRAMS)
def test_metta(name):
    """A comment `; => ANSWER` states the one result of the last call before it."""
    program = PROGRAMS[name]
    metta = MeTTa(env_builder=Environment.custom_env(str(ROOT / "metta"), config_dir=""))
    calls = [line for line, term in read_terms(program) if term == "!"]
    answers = dict(zip(calls, metta.run(program), strict=True))
    stated = {
        max(call for call in calls if call <= number): read_term(line.partition("; => ")[2])
        for number, line in enumerate(program.splitlines(), 1)
        if "; => " in line
    }
    for line, atoms in answers.items():
        if line in stated:
            assert [read_term(str(atom)) for atom in atoms] == [about(stated[line], 0.01)]
        else:
            assert "(Error " not in str(atoms)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_python(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = doctest.DocTestParser().get_doctest(blocks(page, "pycon"), {}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0
