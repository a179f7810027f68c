"""A subject's own links, where they are evidence and do not merely set their concepts.

That Al has a fever is evidence of flu, if flu has a base rate. That Tom is no mammal says nothing
against his being a cat, if all we know of that is stated of Tom himself.
"""

from pln_thrml.joint.formulas import Variable, variables_of
from pln_thrml.joint.program import Link, Place, Program


def fitted_own_links(program: Program) -> tuple[dict[Link, None], dict[Link, list[Link]]]:
    """The own links that are fitted as facts are, and for other links, those that override them."""
    if not program.subjects:
        return {}, {}
    propositions = program.propositions
    own = {
        variable: found
        for variable, proposition in propositions.items()
        if (found := [k for k in proposition.links if k.place is Place.OWN and not k.choices])
    }
    members = {member for group in program.groups for member in group.members}
    subjects = {variable for subject in program.subjects for variable in variables_of(subject)}
    open_to_evidence = _reached_by_usual_rates(program, {*own, *subjects})
    fitted: dict[Link, None] = {}
    overridden: dict[Link, list[Link]] = {}
    for variable, links in own.items():
        others = [link for link in propositions[variable].links if link.place is not Place.OWN]
        fixed = [k for k in others if open_to_evidence.isdisjoint(variables_of(k.antecedent))]
        if variable in members or len(fixed) < len(others):
            fitted |= dict.fromkeys(links)
            overridden |= dict.fromkeys(fixed, links)
    return fitted, overridden


def _reached_by_usual_rates(program: Program, settled: set[Variable]) -> set[Variable]:
    """The variables with usual rates and those downstream, without passing a `settled` one."""
    propositions = program.propositions
    pending = [v for v, found in propositions.items() if found.usual and v not in settled]
    if not pending:
        return set()
    effects: dict[Variable, list[Variable]] = {}
    for variable, proposition in propositions.items():
        for link in proposition.links if variable not in settled else ():
            for parent in variables_of(link.antecedent):
                effects.setdefault(parent, []).append(variable)
    reached = set(pending)
    while pending:
        new = set(effects.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    return reached
