"""The links into an `Evaluation` that links between predicates and between concepts imply."""

from collections.abc import Container

from pln_thrml.joint.formulas import Literal, Variable
from pln_thrml.joint.links import Stated
from pln_thrml.joint.reading import Reader
from pln_thrml.knowledge.predicates import by_argument, by_predicate, said_of
from pln_thrml.knowledge.terms import Term, as_expression, is_form


def evaluation_links(
    reader: Reader, variable: Variable, given: Container[Variable]
) -> list[Stated]:
    """What is stated of a subject stands, and inherits nothing from the subject's concepts."""
    if not is_form(variable, "Evaluation", 2):
        return []
    knowledge, found = reader.knowledge, []
    for link, premise in by_predicate(knowledge, variable):
        ends = reader.formula(premise), reader.formula(said_of(link[2], variable[2]))
        found.append(Stated(link[0], *ends, knowledge.statements.get(link, [])))
    for link, premise in () if reader.facts(variable) else by_argument(knowledge, variable):
        if _has_own_source(reader, premise, given):
            ends = Literal(premise), Literal(variable)
            found.append(Stated("Implication", *ends, knowledge.statements.get(link, [])))
    return found


def _has_own_source(reader: Reader, evaluation: Term, given: Container[Variable]) -> bool:
    """Whether it, or one that it inherits from, rests on more than links between predicates.

    Those act on the subject itself, so to inherit what they give would count them twice.
    """
    knowledge = reader.knowledge
    wider, seen = [evaluation], {evaluation}
    for term in wider:
        is_concluded = term in knowledge.incoming or knowledge.concluding.has_candidates(term)
        if is_concluded or term in given or reader.facts(term) or reader.formula_facts(term):
            return True
        for _, premise in by_argument(knowledge, as_expression(term)):
            if premise not in seen:
                seen.add(premise)
                wider.append(premise)
    return False
