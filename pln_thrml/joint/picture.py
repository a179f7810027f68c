"""Draws an explanation: propositions shaded by their inferred strengths, and the links used."""

from collections.abc import Mapping, Sequence
from typing import Any

from pln_thrml.drawing import label, new_graph, save
from pln_thrml.errors import LimitError
from pln_thrml.joint.answers import Answers
from pln_thrml.joint.formulas import (
    Gate,
    Literal,
    Variable,
    in_copy,
    literals,
    split_copy,
    variables_of,
)
from pln_thrml.joint.program import Link
from pln_thrml.joint.reading import SLACK, Reader, is_choice
from pln_thrml.knowledge.files import FilePath
from pln_thrml.knowledge.terms import Term, as_expression, brief

MAX_DRAWN = 300
_MOST_LINKS_APART = 4


def draw(answers: Answers, strengths: dict[Term, float], title: str, path: FilePath) -> None:
    model, reader = answers.model, Reader.of(answers.knowledge)
    program, nodes = model.program, model.tabulated.nodes
    variables = [variable for variable in program.propositions if not is_choice(variable)]
    if len(variables) > MAX_DRAWN:
        raise LimitError(
            f"this explanation has {len(variables):,} propositions, and a picture's limit is"
            f" {MAX_DRAWN}; use the text or the JSON"
        )
    graph = new_graph(rankdir="LR", label=label(title), labelloc="t")
    for variable in variables:
        graph.add_node(nodes[variable], **_node(answers, reader, variable, strengths))
    for variable in variables:
        _add_links(graph, reader, nodes, program.propositions[variable].links)
    for group in program.groups:
        for block in group.blocks:
            for tie, held in zip(block.ties, model.couplings[block].strengths, strict=True):
                ends = [
                    nodes[in_copy(group.subject, end.variable)] for end in (tie.first, tie.second)
                ]
                colour = "firebrick" if abs(held - tie.strength) > SLACK else "gray40"
                text = f"{_condition(reader, tie.first)} {_condition(reader, tie.second)}"
                numbers = f"{tie.strength:.3g} / {tie.confidence:.2g}"
                graph.add_edge(*ends, label=label(text, numbers), style="dashed", color=colour)
    save(graph, path)


def _add_links(
    graph: Any, reader: Reader, nodes: Mapping[Variable, int], links: Sequence[Link]
) -> None:
    """Those into one variable. A table of many conjunctions is drawn as one box."""
    if len(links) > _MOST_LINKS_APART and any(isinstance(k.antecedent, Gate) for k in links):
        target = nodes[links[0].head]
        graph.add_node(table := f"t{target}", label=f"{len(links)} links", shape="plaintext")
        graph.add_edge(table, target)
        for parent in dict.fromkeys(v for link in links for v in variables_of(link.antecedent)):
            graph.add_edge(nodes[parent], table, arrowhead="none")
        return
    for number, link in enumerate(links):
        target, antecedent = nodes[link.head], link.antecedent
        strength = link.source[0].strength if link.choices else link.strength
        text = f"{_value(reader, link.head, link.value)} {strength:.3g} / {link.confidence:.2g}"
        if isinstance(antecedent, Literal):
            condition = _condition(reader, antecedent)
            graph.add_edge(nodes[antecedent.variable], target, label=label(condition, text))
            continue
        word, joint = "or" if antecedent.is_or else "and", f"g{target}.{number}"
        graph.add_node(joint, label=word, shape="circle", margin=0.02, width=0.3)
        graph.add_edge(joint, target, label=label(text))
        for part in literals(antecedent):
            condition = _condition(reader, part)
            graph.add_edge(nodes[part.variable], joint, label=label(condition), arrowhead="none")


def _value(reader: Reader, variable: Variable, value: int) -> str:
    terms = reader.terms(variable)
    return brief(as_expression(split_copy(terms[value])[1])[-1]) if len(terms) > 1 else ""


def _condition(reader: Reader, literal: Literal) -> str:
    return f"{'' if literal.positive else 'not'} {_value(reader, literal.variable, literal.value)}"


def _node(
    answers: Answers, reader: Reader, variable: Variable, strengths: dict[Term, float]
) -> dict[str, object]:
    program, terms = answers.model.program, reader.terms(variable)
    known = {value: strengths[term] for value, term in terms.items() if term in strengths}
    lines = [f"{_value(reader, variable, value)} {found:.3f}" for value, found in known.items()]
    facts = program.propositions[variable].facts
    lines += [f"fact {fact.strength:.3g} / {fact.confidence:.2g}" for fact in facts]
    is_subject = Literal(variable) in program.subjects
    is_fixed = answers.model.tabulated.nodes[variable] in answers.graph.clamped
    name = split_copy(variable)[0] if is_subject else variable
    shade = known.get(1, 0.0) if len(terms) == 1 else 0.0
    return {
        "label": label(brief(name), *(["given"] if is_fixed else []), *(lines or ["no evidence"])),
        "shape": "box",
        "style": "filled,rounded",
        "fillcolor": f"0.58 {0.55 * shade:.2f} 1",
        "penwidth": 3 if variable in variables_of(answers.questions[0]) else 1,
        "peripheries": 2 if is_fixed else 1,
    }
