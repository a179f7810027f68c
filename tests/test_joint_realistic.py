"""Realistic knowledge, against what a sensible user expects of it. See realistic.toml."""

import tomllib
from pathlib import Path

import pytest

from pln_thrml import KnowledgeBase

BASES = tomllib.loads(Path(__file__).with_name("realistic.toml").read_text())
QUESTIONS = [
    pytest.param(base["kb"], *question, id=f"{name}: {question[0]} {question[1]}".strip())
    for name, base in BASES.items()
    for question in base["ask"]
]
RANGES = {"yes": (0.95, 1), "no": (0, 0.05)}
UNSURE = 0.15


def is_expected(strength, expectation):
    if isinstance(expectation, str):
        expectation = RANGES[expectation.removesuffix(" if sure")]
    elif isinstance(expectation, float):
        expectation = expectation - 0.03, expectation + 0.03
    least, most = expectation
    return least <= strength <= most


@pytest.mark.parametrize(("knowledge", "term", "given", "expectation"), QUESTIONS)
def test_the_answer_is_the_expected_one(knowledge, term, given, expectation):
    answer = KnowledgeBase(knowledge).query(term, given)
    if expectation == "unknown":
        assert answer.confidence <= UNSURE, answer
    elif str(expectation).endswith("if sure"):
        assert answer.confidence <= UNSURE or is_expected(answer.strength, expectation), answer
    else:
        assert is_expected(answer.strength, expectation), answer
        assert answer.confidence > UNSURE, answer
