"""The evidence that may flow back to a question from variables that are not among its causes.

That is each fact on a conclusion, on a member of symmetric links or on a formula, each veto, and
a subject's own link into what base rates may explain. Any other variable downstream of a question
sums to 1, and so can be left out.
"""

from collections.abc import Iterable, Iterator

from pln_thrml.joint.formulas import Variable, in_copy, literals, variables_of
from pln_thrml.joint.links import ends_of
from pln_thrml.joint.outline import Outline
from pln_thrml.joint.program import Place, Proposition
from pln_thrml.joint.reading import is_one_of
from pln_thrml.joint.scope import Scope
from pln_thrml.joint.symmetry import is_one_to_one
from pln_thrml.knowledge.connectives import SUBJECT_LINKS, atoms_of, is_about_subject
from pln_thrml.knowledge.statements import is_link
from pln_thrml.knowledge.terms import Term, as_expression, is_form, is_ground
from pln_thrml.knowledge.unification import renamed


def observed(scope: Scope, background: float) -> list[Variable]:
    """All such variables, apart from those of copies, and facts that only rules conclude."""
    outline = Outline.of(scope.knowledge)
    doubtful = [r.conclusion for r in outline.recursive if r.strength <= max(r.usual, background)]
    vetoed = _variables(scope, doubtful)
    scope.discover(vetoed)
    return [
        *observed_among(scope, _stated_where_links_are(scope, outline)),
        *[v for v in vetoed if _may_be_vetoed(v, scope.propositions[v], background)],
    ]


def observed_among(scope: Scope, terms: Iterable[Term]) -> list[Variable]:
    """Those of some stated terms, or of the instances of patterns, that are such evidence."""
    scope.discover(variables := _variables(scope, terms))
    return [variable for variable in variables if _is_observed(scope, variable)]


def observed_in_copy(scope: Scope, subject: Term) -> list[Variable]:
    """The subject itself, and the evidence that its own links and facts about everyone give."""
    knowledge = scope.knowledge
    itself = [in_copy(subject, v) for v in variables_of(scope.reader.formula(subject))]
    stated = _variables(
        scope,
        [
            ("Inheritance", subject, general[2])
            for kind in SUBJECT_LINKS
            for general in knowledge.general_facts((kind, subject, "$concept"))
            if is_about_subject(general) and is_ground(general[2])
        ],
    )
    if scope.copies.has_usual_rates:
        stated += [in_copy(subject, concept) for concept in scope.copies.of_subject(subject).own]
    scope.discover([*itself, *stated])
    return itself + [variable for variable in stated if _is_observed(scope, variable)]


def _stated_where_links_are(scope: Scope, outline: Outline) -> Iterator[Term]:
    """Facts, or patterns of them, that a ground link, a tie or a formula may touch."""
    knowledge = scope.knowledge
    fewer, more = sorted([knowledge.facts.keys(), outline.linked], key=len)
    yield from (term for term in fewer if term in more)
    for rule in filter(is_one_to_one, outline.rules if knowledge.has_base_rates else ()):
        for atom in atoms_of(("And", *ends_of(rule))):
            yield from knowledge.terms.candidates(atom)
    for fact in knowledge.terms.candidates(("Evaluation", "$predicate", "$arguments")):
        if as_expression(fact)[1] in outline.linked:
            yield fact
    if knowledge.one_ofs:  # a link into one value acts on them all
        yield from knowledge.terms.candidates(("Is", "$name", "$value"))
    yield from (atom for _, atom in knowledge.formulas.terms)
    for general in knowledge.general.terms:
        if is_about_subject(general):
            if knowledge.concluding.has_candidates(("Inheritance", *general[1:])):
                yield general
        elif is_link(general) or is_form(general, "STV", 1):
            continue
        elif outline.named.has_candidates(general) or outline.is_concluded(general):
            yield general
    for _, subject, concept in outline.entering_copies if scope.copies.has_usual_rates else ():
        ends: list[Term] = ["$concept"]
        if is_ground(concept):
            beyond = [*scope.copies.spread(variables_of(scope.reader.formula(concept)))]
            beyond += [
                member for tied in scope.copies.components(beyond) for member in tied.members
            ]
            ends = [end for variable in beyond for end in scope.reader.ends(variable)]
        for kind in SUBJECT_LINKS:
            for end in ends:
                yield from knowledge.terms.candidates((kind, subject, end))


def _variables(scope: Scope, terms: Iterable[Term]) -> list[Variable]:
    """Those of ground terms, and of the instances of patterns."""
    atoms = dict.fromkeys(renamed(atom) for term in terms for atom in atoms_of(term))
    ground = [
        instance
        for atom in atoms
        for instance in ([atom] if is_ground(atom) else scope.binder.matches(atom))
        if is_ground(instance)
    ]
    return list(dict.fromkeys(v for t in ground for v in variables_of(scope.reader.formula(t))))


def _is_observed(scope: Scope, variable: Variable) -> bool:
    _, links, facts, _, _ = scope.propositions[variable]
    own = [link for link in links if link.place is Place.OWN]
    if variable in scope.formula_facts or (facts and links) or 0 < len(own) < len(links):
        return True
    return bool(facts or own) and scope.tied(variable) is not None


def _may_be_vetoed(variable: Variable, proposition: Proposition, background: float) -> bool:
    usual = proposition.usual[0].strength if proposition.usual else background
    return any(
        link.is_denial
        or link.strength <= usual
        or is_one_of(variable)
        or not all(literal.positive for literal in literals(link.antecedent))
        for link in proposition.links
    )
