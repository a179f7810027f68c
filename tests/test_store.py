"""Spellings, the index, and saving."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pln_thrml
from pln_thrml import KnowledgeBase
from pln_thrml.knowledge.index import TermIndex
from pln_thrml.knowledge.unification import renamed, unify

LINK = "(Inheritance cat animal)"


@pytest.mark.parametrize(
    "text",
    [
        f"(Sentence ({LINK} (stv 0.9 0.8)) (7))",
        f"({LINK} (stv 0.9 0.8))",
        f"(: r7 {LINK} (STV 0.9 0.8))",
        f"!(compileadd kb (: r7 {LINK} (STV 0.9 0.8)))",
        f"(.tv {LINK} (stv 0.9 0.8))",
        f"(≞ {LINK} (stv 0.9 0.8))",
        "((IsA cat animal) (0.9 0.8))",
        "((InheritanceLink cat animal) (0.9 0.8))",
        f"((Not {LINK}) (stv 0.1 0.8))",
        f"(= (kb) (({LINK} (stv 0.9 0.8)) (rain (stv 1 1))))",
        "((Inheritance cat (Conclusions animal pet)) (stv 0.9 0.8))",
    ],
)
def test_every_spelling_is_one_statement_however_often_it_is_loaded(text):
    assert tuple(KnowledgeBase(f"{text}\n{text}").prove(LINK)) == pytest.approx((0.9, 0.8))


def test_spellings_without_ids_are_the_same_evidence():
    base = KnowledgeBase(f"({LINK} (stv 0.9 0.8)) ((IsA cat animal) (0.9 0.8))")
    assert base.prove(LINK).confidence == pytest.approx(0.8)


def test_disjoint_ids_are_revised_and_shared_ones_are_not():
    base = KnowledgeBase(
        "(Sentence (a (stv 0.8 0.5)) (1)) (Sentence (a (stv 0.4 0.5)) (2))"
        "(Sentence (b (stv 0.8 0.5)) (1 2)) (Sentence (b (stv 0.4 0.6)) (2 3))"
    )
    assert tuple(base.prove("a")) == pytest.approx((0.6, 2 / 3))
    assert (*base.prove("b"), base.prove("b").evidence) == (0.4, 0.6, (2, 3))


def test_other_atoms_are_kept_and_calls_are_not_run():
    base = KnowledgeBase('(point (3 4)) !(println! hi) (: cat Type) (= (f $x) $x) "note"')
    assert list(map(pln_thrml.show, base)) == [
        *["(point (3 4))", "(: cat Type)", "(= (f $x) $x)", '"note"']
    ]
    assert base.match("(point ($x $y))") == [{"x": 3, "y": 4}]


def test_a_statement_inside_a_call_is_not_dropped_in_silence():
    with pytest.warns(UserWarning, match="loading runs no calls"):
        assert not KnowledgeBase("!(add-atom &self (a (stv 1 1)))")


def test_removing_a_statement_removes_its_consequences():
    rule = "((Implication (p $x) (q $x)) (stv 1 0.9))"
    base = KnowledgeBase(f"((p a) (stv 1 0.9)) {rule}")
    assert base.prove("(q a)")
    assert base.remove(rule.replace("$x", "$y"))
    assert not base.remove(rule)
    assert base.prove("(q a)") is None


def test_a_failed_addition_changes_nothing():
    base = KnowledgeBase("(a (stv 1 1))")
    with pytest.raises(ValueError, match=":2:"):
        base.add("(b (stv 1 1))\n(c (stv 2 1))")
    assert (len(base), base.prove("b")) == (1, None)


def test_saving_loads_back_whole(tmp_path):
    base = KnowledgeBase(
        f'({LINK} (stv 0.1234567890123 1e-9)) (note "a\\"b;\\n)" -3 1.0 ()) (= (f $x) $x) 猫 猫'
    )
    base.save(tmp_path / "kb.metta")
    assert repr(list(pln_thrml.load(tmp_path / "kb.metta"))) == repr(list(base))


def test_saving_keeps_permissions_and_links(tmp_path):
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    KnowledgeBase("a").save(tmp_path / "link")
    assert (tmp_path / "real").read_text() == "a\n"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_failed_save_changes_nothing(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "kb.metta").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ValueError, match=r"kb\.metta: cannot be written: No space"):
        KnowledgeBase("new").save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


TERMS = st.recursive(
    st.sampled_from(["a", "b", "c", 1, "$x", "$y"]),
    lambda inner: st.lists(inner, max_size=3).map(tuple),
    max_leaves=6,
)


@given(st.lists(st.tuples(TERMS, TERMS, st.booleans()), min_size=30, max_size=50))
def test_the_index_misses_no_match_as_it_changes(steps):
    index = TermIndex()
    for key, (term, pattern, remove) in enumerate(steps):
        index.add(key, term)
        if remove and key % 2:
            index.remove(next(iter(index.terms)))
        matches = {k for k, found in index.terms.items() if unify(renamed(found), pattern, {})}
        candidates = index.candidates(pattern)
        assert matches <= set(candidates) <= set(index.terms)
        assert len(candidates) == len(set(candidates))
