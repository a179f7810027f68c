"""Upstream PLN's names."""

import csv

import pytest
from programs import ROOT, about, error_message, result, results

from pln_thrml import KnowledgeBase
from pln_thrml.knowledge.reader import read_term

ROWS = list(csv.DictReader((ROOT / "vendor/lib_pln_values.csv").read_text().splitlines()))
KB = """
(= (STV A) (stv 0.2 0.9)) (= (STV B) (stv 0.8 0.9)) (= (STV C) (stv 0.3 0.9))
(= (kb) ((Sentence ((Inheritance A B) (stv 0.9 0.9)) (1))
         (Sentence ((Inheritance B C) (stv 0.3 0.9)) (2))))
"""
A_TO_C = ("stv", 0.3, 0.9 * 0.7 * 0.9 * 0.9), (1, 2)


@pytest.fixture
def metta(metta):
    metta.run(f"!(import! &self pln_thrml_ext:lib_pln) {KB}")
    return metta


def test_truth_functions_match_upstream(metta):
    assert len(ROWS) == 89
    for row in ROWS:
        _, strength, confidence = result(metta, row["call"])
        assert strength == pytest.approx(float(row["strength"]), abs=0.005), row
        assert confidence == pytest.approx(float(row["confidence"]), abs=1e-5), row


@pytest.mark.parametrize(
    ("premises", "conclusion"),
    [
        ("((IsA C A) (stv 0.6 1)) ((IsA C B) (stv 0.8 1))", "((Inheritance A B) (stv 0.8 0.444))"),
        ("((IsA A C) (stv 0.9 1)) ((IsA B C) (stv 0.3 1))", "((Inheritance A B) (stv 0.8 0.474))"),
        ("((IsA A B) (stv 0.9 1)) ((IsA B C) (stv 0.3 1))", "((Inheritance A C) (stv 0.3 0.27))"),
        ("((IsA x y) (stv 0.8 1)) ((IsA y z) (stv 0.9 1))", "((Inheritance x z) (stv 0.724 0.72))"),
        ("((Member A B) (stv 0.9 1)) ((IsA B C) (stv 0.3 1))", "((Member A C) (stv 0.3 0.27))"),
        ("((Inheritance A B) (stv 0.9 1))", "((Inheritance B A) (stv 0.225 0.54))"),
        ("((Not A) (stv 0.9 1))", "(A (stv 0.1 1.0))"),
        ("(A (stv 0.9 1)) (A (stv 0.1 0.9))", "(A (stv 0.9 1.0))"),
        (
            "((p a) (stv 0.8 1)) ((Implication (p $x) (q $x)) (stv 0.9 1))",
            "((q a) (stv 0.724 0.72))",
        ),
        ("(A (stv 0.5 1)) ((Similarity A B) (stv 0.5 1))", "(B (stv 0.4 0.75))"),
        (
            "((Evaluation p (List y)) (stv 1 1)) ((Inheritance x y) (stv 0.9 1))",
            "((Evaluation p (List x)) (stv 0.9 0.9))",
        ),
        (
            "((Evaluation B A) (stv 0.9 1)) ((Implication B C) (stv 0.3 1))",
            "((Evaluation C A) (stv 0.3 0.27))",
        ),
        (  # independent concepts, whose similarity is sA·sC/(sA + sC − sA·sC)
            "((Similarity A B) (stv 0.190476 1)) ((Similarity B C) (stv 0.27907 1))",
            "((Similarity A C) (stv 0.136 0.416))",
        ),
    ],
)
def test_inference_rules(metta, premises, conclusion):
    assert result(metta, f"(|- {premises})") == about(read_term(conclusion))


@pytest.mark.parametrize(
    "premises",
    [
        ["(A (stv 0.8 1))", "((Implication A B) (stv 0.9 1))"],
        ["((IsA A B) (stv 0.9 1))", "((IsA B C) (stv 0.3 1))"],
    ],
)
def test_premises_come_in_either_order(metta, premises):
    first, second = premises
    expected = result(metta, f"(|- {first} {second})")
    assert result(metta, f"(|- {second} {first})") == expected
    assert result(metta, f"(|~ {second} {first})") == expected


def test_an_equivalence_gives_each_implication_its_own_strength(metta):
    found = dict(results(metta, "(|- ((Equivalence A B) (stv 0.2 0.9)))"))
    assert found[("Implication", "A", "B")] == about(("stv", 0.8333, 0.9))
    assert found[("Implication", "B", "A")] == about(("stv", 0.2083, 0.9))


@pytest.mark.parametrize(
    "premises",
    [
        "((IsA x y) (stv 1 1))",
        "((IsA x y) (stv 1 1)) ((IsA z y) (stv 1 1))",
        "((IsA y x) (stv 1 1)) ((IsA y z) (stv 1 1))",
    ],
)
def test_no_link_is_crossed_backwards_without_base_rates(metta, premises):
    assert results(metta, f"(|- {premises})") == []


def test_unrelated_premises_give_nothing(metta):
    assert results(metta, "(|- (A (stv 1 1)) (B (stv 1 1)))") == []


@pytest.mark.parametrize(
    "arguments",
    [
        "(kb) {}",
        "(kb) {} 5",
        "(kb) {} 5 10 100",
        "() (kb) {} 5 10 100",
        "&self {}",
        "(append (kb) ((x (stv 1 1)))) {}",
        "(if True (kb) ()) {}",
        "((Sentence ((IsA A B) (stv (/ 9.0 10) 0.9)) (1)) (Sentence ((IsA B C) (0.3 0.9)) (2))) {}",
    ],
)
def test_query_in_every_form(metta, arguments):
    assert result(metta, f"(PLN.Query {arguments.format('(Inheritance A C)')})") == about(A_TO_C)


def test_a_query_with_variables_gives_each_match(metta):
    found = results(metta, "(PLN.Query (kb) (Inheritance A $x))")
    assert {term: rest for term, *rest in found} == {
        ("Inheritance", "A", "B"): [("stv", 0.9, 0.9), (1,)],
        ("Inheritance", "A", "C"): list(about(A_TO_C)),
    }
    assert result(metta, "(PLN.Query (kb) (likes A $x))") == ()
    assert list(KnowledgeBase(KB).prove_matches("(Inheritance A $x)")) == [
        "(Inheritance A B)",
        "(Inheritance A C)",
    ]


def test_a_stated_rule_is_proved_as_a_whole(metta):
    rule = "(Implication (p $x) (q $x))"
    call = f"(PLN.Query ((Sentence ({rule} (stv 0.5 0.5)) (7))) {rule})"
    assert result(metta, call) == (("stv", 0.5, 0.5), (7,))


def test_no_proof_is_the_empty_tuple(metta):
    assert result(metta, "(PLN.Query (kb) (Inheritance A nothing))") == ()
    assert result(metta, "(PLN.Query () A)") == ()


def test_base_rates_may_be_computed(metta):
    metta.run("(= (STV D) (stv (/ 1.0 10) 0.9))")
    proved = result(metta, "(PLN.Query ((Sentence ((IsA D A) (stv 1 1)) (1))) (Inheritance A D))")
    assert proved == about((("stv", 0.5, 0.54), (1,)))


@pytest.mark.parametrize("limits", ["", "5", "5 10 100", "3 5 10 100"])
def test_derive_in_every_form(metta, limits):
    _, beliefs = result(metta, f"(PLN.Derive (kb) (kb) {limits})")
    assert about(read_term("(Sentence ((Inheritance A C) (stv 0.3 0.2187)) (1 2))")) in beliefs


def test_settings_are_shared_with_the_main_module(metta):
    metta.run("!(thrml-set! backend exact) !(thrml-set! background 0.5)")
    assert result(metta, "(Truth_ModusPonens (stv 0.5 1) (stv 1 1))") == ("stv", 0.75, 0.5)


def test_helpers(metta):
    assert result(metta, "(append (a b) (a))") == ("a", "b", "a")
    assert result(metta, "(Truth_w2c (Truth_c2w (Truth_or 0.5 0.5)))") == pytest.approx(0.75)
    assert result(metta, "(test (stv 0.503 0.9) (stv 0.5 0.9))") == "True"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("(test (stv 0.51 0.9) (stv 0.5 0.9))", "test failed"),
        ("(test (stv 0.5 0.901) (stv 0.5 0.9))", "test failed"),
        ("(test (empty) a)", "got (), expected a"),
        ("(test (Truth_Negation (stv 2 1)) a)", "strength of X is 2"),
        ("(PLN.Query (kb))", "give 2 (KB TERM)"),
        ("(PLN.Query nonsense A)", "KB is nonsense"),
        ("(PLN.Query ((a (stv 2 1))) a)", "strength of a is 2"),
        ("(PLN.Query (kb) A many)", "maxsteps is many"),
        ("(|- A)", "X is A"),
        ("(Truth_Deduction (stv 1 1))", "give 5"),
    ],
)
def test_bad_calls(metta, call, message):
    assert message in error_message(metta, call)
