"""The clauses that prove a link from a path of links: by deduction, induction and abduction.

A derived link keeps the goal's first term, its subject, and grows by one stated link at a time.
That takes n steps for n links, where all orders of combining them take n³. It also means that a
path cannot go around an exception, since what the subject is gets settled at every concept.
"""

from collections.abc import Iterator
from functools import partial

from pln_thrml.knowledge.grounding import Clause
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import SYMMETRIC, is_link
from pln_thrml.knowledge.terms import Expression, Term, is_form, is_ground
from pln_thrml.proofs import steps
from pln_thrml.proofs.arguments import Direct
from pln_thrml.proofs.corridor import Corridor, degree, place
from pln_thrml.proofs.rates import Rates

FORWARD_EFFORT = 10
"""How many times the effort to spend forwards, where exceptions lie, as backwards."""

_LINKS_ON_PATHS = {
    "Inheritance": ("Inheritance",),
    "Member": ("Member", "Inheritance"),
    "Implication": ("Implication", "Equivalence"),
    "Similarity": ("Similarity",),
}


class Paths:
    """The paths of one proof search.

    Attributes:
        complete: Whether every search for paths saw all that there are.
        links_seen: By all those searches together.
    """

    def __init__(
        self, knowledge: Knowledge, rates: Rates, rules: steps.Steps, effort: int, limit: int
    ) -> None:
        self._knowledge, self._rates, self._steps = knowledge, rates, rules
        self._effort, self._limit = effort, limit
        self._around: dict[Term, list[Expression]] = {}
        self._concluded: dict[str, dict[Term, list[Expression]]] = {}
        self.complete = True
        self.links_seen = 0

    def clauses(self, goal: Expression) -> Iterator[Clause]:
        kind, subject, last = goal
        if kind not in _LINKS_ON_PATHS or place(subject) == place(last):
            return
        if is_form(last, "Not", 1):
            yield Clause(goal, ((kind, subject, last[1]),), steps.negation)
            return
        if goal not in self._around:
            leads_forwards = self._search(goal)
            converse = kind, last, subject
            if not leads_forwards and kind != "Similarity" and self._can_reverse(converse):
                yield Clause(goal, (converse,), partial(self._steps.inversion, converse))
        for link in dict.fromkeys(self._around[goal] + self.above_conclusions(kind, last)):
            if link[0] in SYMMETRIC:
                yield from self._across(goal, link[1] if link[2] == last else link[2])
            elif place(link[2]) == last:
                yield from self._forwards(goal, link)
            elif link[1] == last and link[0] != "Member" and self._rates.can_reverse(link):
                yield from self._backwards(goal, link)

    def above_conclusions(self, kind: str, concept: Term) -> list[Expression]:
        """The links into a concept that continue from what a rule may conclude of any subject."""
        if kind not in ("Inheritance", "Member") or not degree(self._knowledge.incoming, concept):
            return []
        if kind not in self._concluded:
            self._concluded[kind] = self._links_above_conclusions(kind)
        return self._concluded[kind].get(concept, [])

    def _search(self, goal: Expression) -> bool:
        """Note the links around each term between the goal's ends, for the goals on the way.

        Returns whether some path crosses no link backwards.
        """
        kind, subject, last = goal
        kinds = _LINKS_ON_PATHS[kind]
        corridor = Corridor(self._knowledge, kinds, (subject, last), self._limit - self.links_seen)
        corridor.search(FORWARD_EFFORT * self._effort)
        leads_forwards = corridor.has_path
        self.complete &= corridor.complete
        if self._knowledge.has_base_rates or SYMMETRIC.intersection(kinds):
            corridor.search(self._effort, self._can_reverse)
            self.complete &= corridor.complete
        self.links_seen += corridor.steps
        around: dict[Term, list[Expression]] = {last: []}
        for link in corridor.links():
            for end in link[1:]:
                around.setdefault(place(end), []).append(link)
        for term, links in around.items():
            self._around.setdefault((kind, subject, term), links)
        return leads_forwards

    def _can_reverse(self, link: Expression) -> bool:
        return link[0] in SYMMETRIC or (link[0] != "Member" and self._rates.can_reverse(link))

    def _forwards(self, goal: Expression, link: Expression) -> Iterator[Clause]:
        kind, subject, last = goal
        middle = link[1]
        if middle == subject:
            if link[0] == kind and link[2] != last:
                yield Clause(goal, (Direct(link),), steps.restated_negation)
            return
        if link[0] == "Member" or self._rates.is_second_half(link):
            return
        body = Direct(link), (kind, subject, middle)
        yield Clause(goal, body, partial(self._steps.deduction, link, subject))
        to_subject = kind, middle, subject
        is_stated = to_subject in self._knowledge.statements
        if is_stated and link[2] == last and self._can_reverse(to_subject):
            links = Direct(link), Direct(to_subject)
            yield Clause(goal, links, partial(self._steps.induction, link, subject))

    def _backwards(self, goal: Expression, link: Expression) -> Iterator[Clause]:
        kind, subject, _ = goal
        if link[2] != subject:
            body = Direct(link), (kind, subject, link[2])
            yield Clause(goal, body, partial(self._steps.abduction, link))
        elif link[0] == kind:
            yield Clause(goal, (Direct(link),), partial(self._steps.inversion, link))

    def _across(self, goal: Expression, middle: Term) -> Iterator[Clause]:
        """Over a symmetric link from `middle`."""
        kind, subject, last = goal
        if middle == subject:
            return
        link = kind, middle, last
        body = Direct(link), (kind, subject, middle)
        if kind == "Similarity":
            yield Clause(goal, body, self._steps.transitive_similarity)
        else:
            yield Clause(goal, body, partial(self._steps.deduction, link, subject))

    def _links_above_conclusions(self, kind: str) -> dict[Term, list[Expression]]:
        rules = self._knowledge.rules.candidates((kind, "$x", "$y"))
        links = [rule.conclusion for rule in rules if is_link(rule.conclusion)]
        pending = list({link[2] for link in links if not is_ground(link)})
        reached = set(pending)
        incoming: dict[Term, list[Expression]] = {}
        for concept in pending:
            for link in self._knowledge.outgoing.get(concept, ()):
                if link[0] == "Inheritance":
                    incoming.setdefault(above := place(link[2]), []).append(link)
                    if above not in reached:
                        reached.add(above)
                        pending.append(above)
        return {concept: sorted(links, key=repr) for concept, links in incoming.items()}
