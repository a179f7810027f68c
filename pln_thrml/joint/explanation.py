"""An answer, with what it rests on, and the statements that did not go into it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from pln_thrml.chip.picture import draw_placement
from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import PLNError
from pln_thrml.joint import picture
from pln_thrml.joint.answers import Answers
from pln_thrml.joint.causal_order import steps_within
from pln_thrml.joint.formulas import Literal, Variable, split_copy, variables_of
from pln_thrml.joint.influence import assumed_variables
from pln_thrml.joint.notes import notes_on
from pln_thrml.joint.program import Source
from pln_thrml.joint.questions import query
from pln_thrml.joint.reading import Reader, is_choice, is_one_of
from pln_thrml.knowledge.files import FilePath
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import Statement
from pln_thrml.knowledge.terms import Term, show
from pln_thrml.settings import Settings

NOTABLE = 0.05
"""A smaller influence of the background costs no confidence, and is not mentioned."""
CURES = "state its base rate, or write a link meant as evidence against as (Not …) or Inheritance"

_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Explanation:
    term: Term
    conclusion: Conclusion
    used: list[Statement]
    """The most influential first."""
    influence: dict[Statement, float]
    """How far moving a strength by a half moves the answer. In a large model, of the nearest."""
    background: float
    """The same for the background, or 0 if that is too little to matter."""
    missing_base_rates: list[Term]
    """The propositions for which the background stands in, the most influential first."""
    set_aside: list[tuple[Statement, str]]
    """Statements that were left out, in whole or in part, and why."""
    conflicts: list[tuple[list[Statement], str]]
    strengths: dict[Term, float]
    """The inferred strength of every proposition in the model."""
    parts: list[Answers]

    def __str__(self) -> str:
        lines = [f"({show(self.term)} {self.conclusion})", f"Method: {self.conclusion.method}"]
        background = [f"moving it by 0.5 moves the answer by {self.background:.2g}"]
        sections = {
            "Used": [f"{statement}{self._influence_of(statement)}" for statement in self.used],
            "Rests on the background": background if self.background else [],
            "Missing base rates": [f"{show(term)}: {CURES}" for term in self.missing_base_rates],
            "Set aside": [f"{statement}: {reason}" for statement, reason in self.set_aside],
            "Conflicts": ["\n    ".join([why, *map(str, found)]) for found, why in self.conflicts],
        }
        if run := self.conclusion.chip_run:
            sections["On the chip"] = [f"{name} {value:,}" for name, value in run.figures().items()]
        for title, entries in sections.items():
            lines += [f"{title}:", *[f"  {entry}" for entry in entries]] if entries else []
        return "\n".join(lines)

    def plot(self, path: FilePath) -> None:
        """Draw the statements used and the inferred strengths, as SVG or PNG.

        On the `tsu` back end, draw the placement on the chip.
        """
        if not self.parts:
            raise PLNError("this answer needed no model, so there is nothing to draw")
        answers, title = self.parts[0], str(self).partition("\n")[0]
        if run := self.conclusion.chip_run:
            draw_placement(run.layout, answers.graph.names, title, path)
        else:
            picture.draw(answers, self.strengths, title, path)

    def _influence_of(self, statement: Statement) -> str:
        influence = self.influence.get(statement)
        return "" if influence is None else f"  ; influence {influence:.2g}"


class _Rests(NamedTuple):
    influence: dict[Statement, float]
    background: float
    missing: dict[Variable, float]


def explain(
    knowledge: Knowledge, term: Term, given: Sequence[Term], settings: Settings
) -> Explanation:
    conclusion, parts, outright = query(knowledge, term, given, settings)
    rests = list(map(_rests, parts))
    influence = _largest([found.influence for found in rests])
    missing = _largest([found.missing for found in rests])
    claims = [claim for part in parts for _, claim in part.model.program.claims()]
    stated = _in_order([*outright, *[found for claim in claims for found in claim.source]])
    used = sorted(stated, key=lambda statement: -influence.get(statement, -1.0))
    notes = [note for part in parts for note in notes_on(part, set(used))]
    set_aside = {(s, note.reason) for note in notes if not note.is_conflict for s in note.source}
    conflicts = {(tuple(_in_order(n.source)), n.reason) for n in notes if n.is_conflict}
    reader = Reader.of(knowledge)
    return Explanation(
        term,
        conclusion,
        used,
        influence,
        max([found.background for found in rests], default=0.0),
        list(dict.fromkeys(_rate_term(v) for v in sorted(missing, key=lambda v: -missing[v]))),
        sorted(set_aside, key=lambda entry: (entry[0].line, str(entry))),
        [(list(statements), reason) for statements, reason in sorted(conflicts, key=str)],
        {name: strength for part in parts[::-1] for name, strength in _strengths(part, reader)},
        parts,
    )


def _rests(answers: Answers) -> _Rests:
    """Each measurement solves the model again, so only the nearest few are made in a large one."""
    if not answers.reached[0]:
        unreached = answers.model.program.unreached
        return _Rests(
            {}, 0.0, {v: 1.0 for v in variables_of(answers.questions[0]) if v in unreached}
        )
    probe, places = answers.probe, _nearest_first(answers)
    claims = sorted(answers.model.program.claims(), key=lambda entry: places[entry[0]])
    sources: list[Source] = list(dict.fromkeys(claim.source for _, claim in claims if claim.source))
    influence = _largest(
        [
            dict.fromkeys(source, round(float(probe.of_statements(source)[0]), 4))
            for source in sources[: probe.runs]
        ]
    )
    assumed = [v for v in assumed_variables(answers.model) if not is_one_of(v)]
    if not assumed or (background := float(probe.of_background()[0])) <= NOTABLE:
        return _Rests(influence, 0.0, {})
    nearest = sorted(assumed, key=places.__getitem__)[: probe.runs]
    shifts = {variable: float(probe.of_base_rate(variable)[0]) for variable in nearest}
    least = min(NOTABLE, max(shifts.values()) / 2)
    missing = {variable: shift for variable, shift in shifts.items() if shift > least}
    return _Rests(
        influence, round(background, 4), {} if answers.settings.is_background_set else missing
    )


def _nearest_first(answers: Answers) -> dict[Variable, int]:
    """Each variable's place in a search outward from the question, along links either way."""
    program = answers.model.program
    links = [link for found in program.propositions.values() for link in found.links]
    steps = [(parent, link.head) for link in links for parent in link.parents()]
    neighbours: dict[Variable, list[Variable]] = {}
    for a, b in steps + steps_within(program.groups):
        neighbours.setdefault(a, []).append(b)
        neighbours.setdefault(b, []).append(a)
    order = variables_of(answers.questions[0])
    places = dict.fromkeys(order, 0)
    for variable in order:
        for other in neighbours.get(variable, ()):
            if other not in places:
                places[other] = len(places)
                order.append(other)
    return dict.fromkeys(program.propositions, len(places)) | places


def _largest(tables: Iterable[dict[_Key, float]]) -> dict[_Key, float]:
    largest: dict[_Key, float] = {}
    for table in tables:
        for key, value in table.items():
            largest[key] = max(largest.get(key, 0.0), value)
    return largest


def _rate_term(variable: Variable) -> Term:
    """In a copy, a concept's base rate serves."""
    return split_copy(variable)[1]


def _in_order(statements: Iterable[Statement]) -> list[Statement]:
    return sorted(set(statements), key=lambda statement: (statement.line, str(statement)))


def _strengths(answers: Answers, reader: Reader) -> Iterator[tuple[Term, float]]:
    """What nothing reaches has none."""
    program = answers.model.program
    named = {
        term: Literal(variable, value)
        for variable in program.propositions
        if variable not in program.unreached and not is_choice(variable)
        for value, term in reader.terms(variable).items()
    }
    found = answers.ask(list(named.values())).probability[0].tolist() if named else []
    return zip(named, found, strict=True)
