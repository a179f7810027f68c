"""An answer, with the statements that went into it and those that did not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pln_thrml.chip.picture import draw_placement
from pln_thrml.compile.joint.formulas import Note
from pln_thrml.compile.joint.model import Model
from pln_thrml.conclusion import Conclusion
from pln_thrml.knowledge.files import FilePath
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import Statement
from pln_thrml.knowledge.terms import Term, show
from pln_thrml.reasoning.joint import picture
from pln_thrml.reasoning.joint.answers import Answers
from pln_thrml.reasoning.joint.queries import query
from pln_thrml.settings import Settings


@dataclass(frozen=True)
class Explanation:
    term: Term
    conclusion: Conclusion
    used: list[Statement]
    set_aside: list[tuple[Statement, str]]
    """Statements that were left out, in whole or in part, and why."""
    conflicts: list[tuple[list[Statement], str]]
    strengths: dict[Term, float]
    """The inferred strength of every proposition in the model."""
    models: list[Model]

    def __str__(self) -> str:
        lines = [f"({show(self.term)} {self.conclusion})"]
        sections = {
            "Used": [str(statement) for statement in self.used],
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
        model, title = self.models[0], str(self).partition("\n")[0]
        if run := self.conclusion.chip_run:
            draw_placement(run.layout, model.graph.names, title, path)
        else:
            picture.draw(model, self.strengths, title, path)


def explain(
    knowledge: Knowledge, term: Term, given: Sequence[Term], settings: Settings
) -> Explanation:
    conclusion, parts = query(knowledge, term, given, settings)
    models = [part.model for part in parts]
    used = _in_order(statement for model in models for statement in _used(model))
    notes = [note for model in models for note in model.notes] + list(_repeats(knowledge, used))
    is_used = set(used)
    set_aside = {
        (statement, note.reason)
        for note in notes
        for statement in note.statements
        if not note.is_conflict and (statement not in is_used or note.in_part)
    }
    conflicts = {(tuple(_in_order(n.statements)), n.reason) for n in notes if n.is_conflict}
    return Explanation(
        term,
        conclusion,
        used,
        sorted(set_aside, key=lambda entry: (entry[0].line, str(entry))),
        [(list(statements), reason) for statements, reason in sorted(conflicts, key=str)],
        {name: strength for part in parts[::-1] for name, strength in _strengths(part, settings)},
        models,
    )


def _in_order(statements: Iterable[Statement]) -> list[Statement]:
    return sorted(set(statements), key=lambda statement: (statement.line, str(statement)))


def _used(model: Model) -> Iterator[Statement]:
    for variable in model.variables():
        links, facts = model.links.get(variable, []), model.facts.get(variable, [])
        is_prior = facts and not model.is_soft(variable)
        for link in links:
            yield from link.statements
        for fact in *facts, *([] if is_prior else model.catalogue.base_rates(variable)):
            yield from fact.statements
    for edge in model.edges:
        yield from edge.table.statements


def _repeats(knowledge: Knowledge, used: list[Statement]) -> Iterator[Note]:
    for term in dict.fromkeys(statement.term for statement in used):
        yield Note(knowledge.about(term), "it shares evidence with a statement that is used")


def _strengths(answers: Answers, settings: Settings) -> Iterator[tuple[Term, float]]:
    model = answers.model
    outcomes = {
        term: (model.nodes[variable], value)
        for variable in model.variables()
        for value, term in model.catalogue.propositions(variable).items()
    }
    return zip(
        outcomes,
        answers.sample(list(outcomes.values()), settings).probability[0].tolist(),
        strict=True,
    )
