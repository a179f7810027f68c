"""PeTTa passes expressions as lists, and wants lists back."""

import pytest
from programs import about

import pln_thrml_petta


def test_lists_in_and_out():
    answer = pln_thrml_petta.mp(pln_thrml_petta.negation(["stv", 0.2, 0.9]), ["stv", 0.9, 0.85])
    assert list(map(type, answer)) == [str, float, float]
    assert tuple(answer) == about(("stv", 0.724, 0.765))


def test_bad_input():
    with pytest.raises(ValueError, match="strength of X is 2"):
        pln_thrml_petta.negation(["stv", 2, 1])
