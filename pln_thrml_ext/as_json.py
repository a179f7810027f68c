"""Results as the command line's `--json` gives them."""

from typing import Any

from pln_thrml.conclusion import Conclusion
from pln_thrml.joint.explanation import Explanation
from pln_thrml.knowledge.statements import Statement
from pln_thrml.knowledge.terms import Term, show


def of_statement(statement: Statement) -> dict[str, Any]:
    return {
        "term": show(statement.term),
        "strength": statement.strength,
        "confidence": statement.confidence,
        "ids": list(map(show, statement.ids)),
        "file": str(statement.source),
        "line": statement.line,
    }


def of_problem(problem: str, statements: list[Statement]) -> dict[str, Any]:
    return {"problem": problem, "statements": list(map(of_statement, statements))}


def of_conclusion(term: Term, conclusion: Conclusion) -> dict[str, Any]:
    names = "strength", "confidence", "stderr", "samples", "method"
    entry = {"term": show(term)} | {name: getattr(conclusion, name) for name in names}
    if conclusion.chip_run:
        entry["chip"] = conclusion.chip_run.figures()
    return entry


def of_explanation(found: Explanation) -> dict[str, Any]:
    return of_conclusion(found.term, found.conclusion) | {
        "used": [
            of_statement(entry) | {"influence": found.influence.get(entry)} for entry in found.used
        ],
        "background": found.background,
        "missing_base_rates": list(map(show, found.missing_base_rates)),
        "set_aside": [of_statement(entry) | {"reason": why} for entry, why in found.set_aside],
        "conflicts": [of_problem(why, statements) for statements, why in found.conflicts],
        "strengths": {show(term): strength for term, strength in found.strengths.items()},
    }
