"""Our spaces behave as native ones do, at any size. Native ones never take us down."""

import pytest
from programs import about, error_message, result, results, script

from pln_thrml.knowledge.reader import read_term
from pln_thrml.knowledge.terms import show
from pln_thrml.knowledge.unification import renamed

ATOMS = """(likes ann bob) (likes bob cy) (likes bob cy) (likes $x $x) (age ann 3) (age bob 3.5)
    (says ann "a;b") (flag True) (deep (a (b (c (d (e 1)))))) leaf ()"""
PROGRAMS = [
    "(match &s (likes $a $b) ($a $b))",
    "(match &s (likes ann $b) $b)",
    "(match &s (likes $a $a) same)",
    "(match &s (, (likes $a $b) (likes $b cy) (age $a $n)) ($a $b $n))",
    "(match &s (age $who 3) $who)",
    '(match &s (says $who "a;b") $who)',
    "(match &s (flag $b) (if $b yes no))",
    "(match &s (deep (a (b (c (d (e $n)))))) (+ $n 1))",
    "(match &s ($r ann $v) $r)",
    "(match &s leaf found)",
    "(match &s (none $x) $x)",
    "(get-atoms &s)",
    "(let $_ (remove-atom &s (likes bob cy)) (match &s (likes bob $b) $b))",
    "(let $_ (remove-atom &s (likes ann $b)) (match &s (likes ann $b) $b))",
    "(let $_ (add-atom &s (f (+ 1 2))) (match &s (f $x) $x))",
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_store_answers_as_a_native_space(metta, program):
    def answers(maker):
        metta.run(f"!(bind! &{maker} ({maker}))")
        metta.run("".join(f"!(add-atom &{maker} {show(atom)})" for atom in read_term(f"({ATOMS})")))
        found = metta.run(f"!{program.replace('&s', f'&{maker}')}", flat=True)
        return sorted(show(renamed(read_term(str(atom).replace("#", "_")))) for atom in found)

    assert answers("thrml-kb") == answers("new-space")


def taxonomy(size):
    return "".join(
        f"(= (STV n{n}) (stv {1 / (n + 1)} 0.9))\n"
        f"(Sentence ((Inheritance n{n} n{n // 2}) (stv 1.0 0.9)) ({n}))\n"
        for n in range(1, size)
    )


def test_a_loaded_space_has_no_limit(metta, tmp_path):
    (tmp_path / "big.metta").write_text(taxonomy(3000))
    metta.run('!(import! &self pln_thrml_ext:lib_pln) !(bind! &kb (thrml-load "big.metta"))')
    assert result(metta, "(match &kb (= (STV n600) $v) $v)") == ("stv", 1 / 601, 0.9)
    assert len(results(metta, "(match &kb (Sentence $s $ids) $ids)")) == 2999
    proved = result(metta, "(PLN.Query &kb (Inheritance n2400 n600))")
    assert proved == about((("stv", 1.0, 0.81), (1200, 2400)))
    assert result(metta, '(thrml-save &kb "copy.metta")') == ()
    assert (tmp_path / "copy.metta").read_text() == taxonomy(3000)


@pytest.mark.parametrize("size", [300, 600, 1500])
@pytest.mark.parametrize("where", ["added", "imported"])
def test_an_outgrown_native_space_gives_the_answer_or_an_error(tmp_path, size, where):
    (tmp_path / "big.metta").write_text(taxonomy(size))
    added = "".join(f"!(add-atom &kb {line})\n" for line in taxonomy(size).splitlines())
    setup = f"!(bind! &kb (new-space))\n{added}" if where == "added" else "!(import! &kb big)"
    (tmp_path / "ask.metta").write_text(
        f"!(import! &self pln_thrml_ext:lib_pln)\n{setup}\n!(PLN.Query &kb (Inheritance n280 n70))"
    )
    finished = script("metta-py", tmp_path / "ask.metta")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert ("(140 280)" if size == 300 else "thrml-load") in finished.stdout.splitlines()[-1]


def test_a_native_space_saves_with_its_imports(metta, tmp_path):
    (tmp_path / "more.metta").write_text("(b (stv 1 1))")
    metta.run('(a (stv 1 1)) (note) !(import! &self more) !(thrml-save &self "all.metta")')
    saved = (tmp_path / "all.metta").read_text().splitlines()
    assert sorted(saved) == ["(a (stv 1 1))", "(b (stv 1 1))", "(note)"]


def test_a_faulty_statement_stops_reasoning_until_it_is_removed(metta):
    metta.run("!(import! &self pln_thrml_ext:lib_pln) !(bind! &kb (thrml-kb))")
    metta.run("!(add-atom &kb (a (stv 1 1))) !(add-atom &kb (b (stv 7 1)))")
    assert "strength of b is 7" in error_message(metta, "(PLN.Query &kb a)")
    assert "would not load" in error_message(metta, '(thrml-save &kb "kb.metta")')
    metta.run("!(remove-atom &kb (b (stv 7 1)))")
    assert result(metta, "(PLN.Query &kb a)")[0] == ("stv", 1.0, 1.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('(thrml-load "none.metta")', "none.metta: cannot be read"),
        ("(thrml-load none)", "in quotes"),
        ("(thrml-load)", "give 1 (FILE)"),
        ('(thrml-save 3 "kb.metta")', "KB is 3"),
        ('(thrml-save (thrml-kb) "no/folder.metta")', "cannot be written"),
    ],
)
def test_bad_calls(metta, call, message):
    assert message in error_message(metta, call)
