"""Reading a question, which may use any spelling that a statement may."""

from pln_thrml.knowledge.evidence import Belief, pool
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.quantifiers import closed, is_quantified
from pln_thrml.knowledge.statements import normalise, parse, with_conclusions_joined
from pln_thrml.knowledge.terms import Term, is_form
from pln_thrml.knowledge.unification import renamed, variables


def as_question(term: Term) -> Term:
    """`term` in one spelling. Its only variables are those that are left for answers to bind."""
    return closed(with_conclusions_joined(normalise(term)))


def is_whole_rule(term: Term) -> bool:
    """Whether a question with variables asks about a rule, and not for its instances."""
    match term:
        case ("Implication" | "BiImplication", first, second):
            return not set(variables(first)).isdisjoint(variables(second))
    return is_quantified(term) and term[0] == "ForAll"


def directions(term: Term) -> list[Term]:
    """The two implications of a `BiImplication`, which is as true as the weaker. Else none."""
    if not is_form(term, "BiImplication", 2):
        return []
    return [("Implication", term[1], term[2]), ("Implication", term[2], term[1])]


def stated_rule(knowledge: Knowledge, term: Term) -> Belief | None:
    """What is stated of a rule with variables. One that is several is as true as the weakest."""
    beliefs = []
    for part in parse((term, ("stv", 1, 1))):
        same = [key for key in knowledge.generalising(part.term) if _is_same(key, part.term)]
        statements = [found for key in same for found in knowledge.statements.get(key, ())]
        if not statements:
            return None
        belief = pool(statements)
        beliefs.append(belief if part.strength else belief._replace(strength=1 - belief.strength))
    if not beliefs:
        return None
    return Belief(
        min(belief.strength for belief in beliefs),
        min(belief.confidence for belief in beliefs),
        [statement for belief in beliefs for statement in belief.statements],
    )


def _is_same(first: Term, second: Term) -> bool:
    return renamed(first) == renamed(second)
