"""Small knowledge bases with known answers."""

import tomllib
from pathlib import Path

import pytest

from pln_thrml import KnowledgeBase, LimitError, PLNError

CASES = tomllib.loads(Path(__file__).with_name("joint.toml").read_text())["case"]
SIMULATED = {"sixteen leaves of a hub, each concluded"}
"""These have no tables, which `exact` and `tsu` need."""
TOO_STIFF = {"facts are fitted together", "a cycle with two ways in"}
"""The default chip's weights are too small for these, and it says so."""
LIMITS = {"auto": 1e-4, "exact": 1e-4, "gibbs": 0.0, "tsu": 0.02}


def answer_to(ask, base, backend):
    term, given = ask["term"], ask.get("given", "")
    if ask.get("op") == "prove":
        return base.prove(term, backend="exact")
    if ask.get("op") == "conclusions":
        return base.conclusions(ask["pattern"], given, backend=backend)[term]
    return base.query(term, given, backend=backend)


@pytest.mark.parametrize("backend", LIMITS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, backend):
    base = KnowledgeBase(case["kb"])
    if case["name"] in TOO_STIFF and backend == "tsu":
        with pytest.raises(PLNError, match="on a chip"):
            answer_to(case["ask"][0], base, backend)
        return
    for ask in case["ask"]:
        if ask.get("error"):
            with pytest.raises(ValueError, match=r"never mentions|impossible"):
                answer_to(ask, base, backend)
        elif case["name"] in SIMULATED and backend in ("exact", "tsu"):
            with pytest.raises(LimitError, match="use the auto back end"):
                answer_to(ask, base, backend)
        else:
            check(ask, answer_to(ask, base, backend), LIMITS[backend])


def check(ask, answer, limit):
    """A failed proof counts as confidence 0. Stated strengths are rounded to four digits."""
    strength, confidence = answer or (None, 0.0)
    if "strength" in ask or "between" in ask:
        low, high = ask.get("between") or [ask["strength"]] * 2
        slack = 5 * answer.stderr + (max(limit, 1e-4) if "strength" in ask or limit > 0.01 else 0)
        assert low - slack <= strength <= high + slack, ask
    if "confidence" in ask:
        assert confidence == pytest.approx(ask["confidence"], abs=1e-3), ask
    low, high = ask.get("confidence_between", [0, 1])
    assert low <= confidence <= high, ask
