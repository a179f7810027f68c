"""Every example in metta/ and in the manual runs, and gives the answers that it states."""

import doctest
import re
import shlex
import shutil

import pytest
from hyperon import Environment, MeTTa
from programs import ROOT, about, command

from pln_thrml.knowledge.reader import read_term, read_terms

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TOLERANCE = 0.015  # five standard errors of a query


def examples(language):
    """Each page's blocks in that language, as one text."""
    block = re.compile(rf"^```{language}\n(.*?)^```", re.M | re.S)
    return {page.name: text for page in PAGES if (text := "".join(block.findall(page.read_text())))}


PROGRAMS = {path.name: path.read_text() for path in sorted(ROOT.glob("metta/*.metta"))}
PROGRAMS |= examples("metta")
PROGRAMS |= {
    f"{name}, as on hyperon": re.sub(r"(?s).*lib_thrml\)\)", "!(import! &self pln_thrml_ext)", text)
    for name, text in examples("petta").items()
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(copy := shutil.copytree(ROOT / "metta", tmp_path / "metta"))
    return copy


class CloseEnough(doctest.OutputChecker):
    """Decimals agree within the tolerance, and `...` stands for anything."""

    def check_output(self, want, got, optionflags=0):
        parts = re.split(r"(\d+\.\d+) *", want)
        texts = [re.escape(text).replace(re.escape("..."), ".*") for text in parts[::2]]
        found = re.fullmatch(r"([\d.]+) *".join(texts), got, re.S)
        return bool(found) and list(map(float, found.groups())) == pytest.approx(
            list(map(float, parts[1::2])), abs=TOLERANCE
        )


@pytest.mark.parametrize("name", PROGRAMS)
def test_metta(name, folder):
    """A comment `; => ANSWER` states the one result of the last call before it."""
    program = PROGRAMS[name]
    metta = MeTTa(env_builder=Environment.custom_env(str(folder), config_dir=""))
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


@pytest.mark.parametrize("name", examples("pycon"))
def test_python(name):
    test = doctest.DocTestParser().get_doctest(examples("pycon")[name], {}, name, None, 0)
    assert doctest.DocTestRunner(CloseEnough()).run(test).failed == 0


@pytest.mark.parametrize("name", examples("console"))
def test_commands(name):
    for line, output in re.findall(
        r"^\$ pln-thrml (.*)\n((?:[^$].*\n)*)", examples("console")[name], re.M
    ):
        finished = command(*shlex.split(line))
        assert finished.exit_code == 0
        assert CloseEnough().check_output(output, finished.stdout), finished.stdout


def test_the_libraries_that_petta_imports_are_there():
    (name,) = re.findall(r"\(library pln_thrml_ext (\w+)\)", examples("petta")["petta.md"])
    assert f"(define_thrml_library {name})" in (ROOT / f"{name}.metta").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        if heading:
            assert f"# {heading.replace('-', ' ')}\n" in (page.parent / target).read_text().lower()
