"""Our reader against hyperon's parser, and files as people save them."""

import pytest
from hyperon import AtomKind, MeTTa, SExprParser
from hypothesis import given, settings
from hypothesis import strategies as st

import pln_thrml
from pln_thrml.knowledge.reader import read_terms, unquote
from pln_thrml.knowledge.terms import is_string, quote, show

TOKENIZER = MeTTa().tokenizer()
PIECES = [
    *["(", "(", ")", ")", " ", " ", "\n", "\r\n", "\t", "\u00a0", "\x1c", "; (a\n", ";"],
    *["a", "é猫", "$x", "$", "'", "1", "-", "1.0", "7e-1", ".5", "1.", "\\", "{", "≞"],
    *['"a;b)"', '"\\"\\n"', '""', '"\\x41\\u{e9}"', '"two\nlines"', '"'],
]


def from_hyperon(atom):
    match atom.get_metatype():
        case AtomKind.EXPR:
            return tuple(map(from_hyperon, atom.get_children()))
        case AtomKind.GROUNDED if str(atom.get_grounded_type()) in ("Number", "String"):
            value = atom.get_object().value
            return quote(value) if isinstance(value, str) else value
    return str(atom)


def read_by_hyperon(text):
    parser = SExprParser(text)
    atoms = []
    while (atom := parser.parse(TOKENIZER)) is not None:
        atoms.append(from_hyperon(atom))
    return atoms


def outcome(read, text):
    try:
        return repr(read(text))
    except (ValueError, SyntaxError):
        return "refused"


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.booleans())
def test_both_readers_see_the_same_atoms(text, wrapped):
    text = f"({text}\n)" if wrapped else text
    ours = outcome(lambda text: [term for _, term in read_terms(text)], text)
    assert ours == outcome(read_by_hyperon, text)


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_stays_one_string(text):
    ((_, (_, leaf)),) = read_terms(show(("note", quote(text))))
    assert is_string(leaf)
    assert unquote(leaf) == text


CLEAN = '((Inheritance café "a;b)") (stv 1.0 0.7))\n'
SAVED = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": f"; note\r{CLEAN}".replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "comments": '; top (\n((Inheritance ; in )\n café "a;b)") (stv 1.0 0.7)) ; end',
    "numbers": CLEAN.replace("1.0 0.7", "1 7e-1"),
    "capitals": CLEAN.replace("stv", "STV"),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_load_the_same(tmp_path, name):
    (tmp_path / "kb.metta").write_bytes(SAVED[name].encode())
    term = '(Inheritance café "a;b)")'
    loaded = pln_thrml.load(tmp_path / "kb.metta").prove(term)
    assert loaded == pln_thrml.KnowledgeBase(CLEAN).prove(term)
    assert tuple(loaded) == (1, 0.7)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"(a)\n(b (c)\n(d)", ":2: .*never closed"),
        (b"(a)\n\n(b))", ":3: .*closes nothing"),
        (b'\n(a "b)', ":2: .*string is never closed"),
        (b"\n(a (stv 1.2 0.9))", ":2: the strength of a is 1.2"),
        (b"(a (stv 0.5 .9))", ":1: the confidence of a is .9"),
        (b"(a (stv 0.5))", ":1: the truth value of a"),
        (b"((IsA a b) (90 80))", ":1: the strength"),
        (b"(Inheritance a b (stv 1 1))", ":1: .*is not a statement"),
        (b"(Sentence (Inheritance a b) (stv 1 1) (1))", ":1: .*is not a statement"),
        (b"(Sentence (a (0.5 high)) (1))", ":1: the confidence"),
        (b"((Inheritance a) (stv 1 1))", ":1: .*give it two"),
        (b"(a (CTV (stv 1 1) (stv 1 1)))", ":1: .*on a directed link"),
        (b"(= (kb) ((a (stv 1 1)) (b 0.5)))", ":1: .*among statements"),
        (b"(= (STV a) (stv 2 1))", ":1: the strength"),
        (b"(a)\n(caf\xe9)", ":2: .*not UTF-8"),
        ("(a)".encode("utf-16"), ":1: .*UTF-8"),
        (b"(" * 201, ":1: .*limit of 200"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_cause(tmp_path, content, message):
    (tmp_path / "kb.metta").write_bytes(content)
    with pytest.raises(ValueError, match=f"kb.metta{message}"):
        pln_thrml.load(tmp_path / "kb.metta")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"none\.metta: cannot be read: No such file"):
        pln_thrml.load(tmp_path / "none.metta")
