"""Small knowledge bases with known answers."""

import tomllib
from pathlib import Path

import pytest

from pln_thrml import KnowledgeBase

CASES = tomllib.loads(Path(__file__).with_name("joint.toml").read_text())["case"]


@pytest.mark.parametrize("backend", ["gibbs", "exact", "tsu"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, backend):
    base = KnowledgeBase(case["kb"])
    for ask in case["ask"]:
        question = ask["term"], ask.get("given", "")
        if ask.get("error"):
            with pytest.raises(ValueError, match=r"never mentions|impossible"):
                base.query(*question, backend=backend)
            continue
        answer = base.query(*question, backend=backend)
        limit = {"gibbs": 0.01, "exact": 1e-4, "tsu": 0.02}[backend]
        assert answer.strength == pytest.approx(ask.get("strength", answer.strength), abs=limit)
        assert answer.confidence == pytest.approx(
            ask.get("confidence", answer.confidence), abs=1e-3
        )
        assert answer.confidence > 0 or ask.get("confidence") == 0
