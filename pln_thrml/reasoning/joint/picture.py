"""Draws an explanation: propositions shaded by their inferred strengths, and the links used."""

from pln_thrml.compile.joint.formulas import Gate, Variable, literals, split_copy, variables_of
from pln_thrml.compile.joint.model import Model
from pln_thrml.drawing import label, new_graph, save
from pln_thrml.errors import LimitError
from pln_thrml.knowledge.files import FilePath
from pln_thrml.knowledge.terms import Term, brief

MAX_DRAWN = 300
_MOST_LINKS_APART = 4


def draw(model: Model, strengths: dict[Term, float], title: str, path: FilePath) -> None:
    if len(variables := model.variables()) > MAX_DRAWN:
        raise LimitError(
            f"this explanation has {len(variables):,} propositions, and a picture's limit is"
            f" {MAX_DRAWN}; use the text or the JSON"
        )
    graph = new_graph(rankdir="LR", label=label(title), labelloc="t")
    for variable in variables:
        graph.add_node(model.nodes[variable], **_node(model, variable, strengths))
    for variable, links in model.links.items():
        target = model.nodes[variable]
        if len(links) > _MOST_LINKS_APART and any(
            len([*literals(k.antecedent)]) > 1 for k in links
        ):
            graph.add_node(f"t{target}", label=f"{len(links)} links", shape="plaintext")
            graph.add_edge(f"t{target}", target)
            for parent in dict.fromkeys(p.variable for k in links for p in literals(k.antecedent)):
                graph.add_edge(model.nodes[parent], f"t{target}", arrowhead="none")
            continue
        for number, link in enumerate(links):
            text = (
                f"{_value(model, variable, link.value)} {link.strength:.3g} / {link.confidence:.2g}"
            )
            parts, joint = list(literals(link.antecedent)), f"g{target}.{number}"
            if len(parts) > 1:
                word = (
                    "or" if isinstance(link.antecedent, Gate) and link.antecedent.is_or else "and"
                )
                graph.add_node(joint, label=word, shape="circle", margin=0.02, width=0.3)
                graph.add_edge(joint, target, label=label(text))
            for parent, value, positive in parts:
                condition = f"{'' if positive else 'not'} {_value(model, parent, value)}"
                if len(parts) > 1:
                    graph.add_edge(
                        model.nodes[parent], joint, label=label(condition), arrowhead="none"
                    )
                else:
                    graph.add_edge(model.nodes[parent], target, label=label(condition, text))
    for ends, table in model.edges:
        antecedent = variables_of(model.catalogue.formula(table.statements[0].term[1]))
        tail, head = ends if split_copy(ends[0])[1] in antecedent else ends[::-1]
        text = label(
            *[f"{found.strength:.3g} / {found.confidence:.2g}" for found in table.statements[:3]]
        )
        colour = "firebrick" if table.conflict else "gray40"
        graph.add_edge(
            model.nodes[tail], model.nodes[head], label=text, style="dashed", color=colour
        )
    save(graph, path)


def _value(model: Model, variable: Variable, value: int) -> str:
    terms = model.catalogue.propositions(variable)
    return brief(terms[value][-1]) if len(terms) > 1 else ""


def _node(model: Model, variable: Variable, strengths: dict[Term, float]) -> dict[str, object]:
    terms = model.catalogue.propositions(variable)
    lines = [f"{_value(model, variable, v)} {strengths[term]:.3f}" for v, term in terms.items()]
    lines += [
        f"fact {fact.strength:.3g} / {fact.confidence:.2g}"
        for fact in model.facts.get(variable, ())
    ]
    name = variable[1] if variable in model.subjects else variable
    is_fixed = variable in model.given or variable in model.subjects
    shade = strengths[terms[1]] if len(terms) == 1 else 0.0
    return {
        "label": label(brief(name), *(["given"] if is_fixed else []), *lines),
        "shape": "box",
        "style": "filled,rounded",
        "fillcolor": f"0.58 {0.55 * shade:.2f} 1",
        "penwidth": 3 if variable in model.asked else 1,
        "peripheries": 2 if is_fixed else 1,
    }
