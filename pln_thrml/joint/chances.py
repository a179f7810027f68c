"""The chances with which a link acts, so that it gives exactly its strength when it fires alone."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from pln_thrml.joint.formulas import Formula, Variable, gate
from pln_thrml.joint.program import Claim, Link, Place, Proposition
from pln_thrml.joint.reading import is_one_of
from pln_thrml.knowledge.statements import is_link

Chances: TypeAlias = tuple[float, ...]
"""One for each value of a variable."""

OPENING = 1e-9
"""Over its weight, what a chance of 0 or 1 leaves open, so that an observation can overrule it."""
MOST_LEFT_OPEN = 1e-5
"""No probability above this is ever put down to such openings."""


class Assumptions(NamedTuple):
    """What the model takes on trust where the knowledge is silent."""

    background: float
    leak: float | None = None
    """The chance when no link acts, if it is not to be the background that sets their chances."""
    favoured: int | None = None
    """The place of a value that gets half of what the unstated values of a `OneOf` share."""
    tilt: float = 1.0
    """Multiplies the votes of the links without exceptions, once more for each later value."""
    are_links_open: bool = True
    """If not, a link of strength 0 or 1 has no exceptions, whatever its confidence."""


class Act(NamedTuple):
    """Where its condition holds and nothing silences it, it votes for a value or abstains."""

    condition: Formula
    chances: Chances
    votes: float
    silencers: tuple[tuple[Formula, float], ...]
    """The conditions of the links that override it, each with the chance that it does."""
    links: tuple[Link, ...]
    """One link, or for a `OneOf` all those with one antecedent."""


def abstention(act: Act) -> float:
    """The chance that a link which fires does not act. Rounding must not give a statistic one."""
    rest = 1 - sum(act.chances)
    return rest if rest > 1e-15 * len(act.chances) else 0.0


def is_certain(act: Act) -> bool:
    return any(link.strength == 1 for link in act.links) or all(
        link.strength == 0 for link in act.links
    )


def weight(confidence: float) -> float:
    """w = c/(1 − c), held at a million so that sums of weights keep their digits."""
    return confidence / max(1 - confidence, 1e-6)


def opening(confidence: float) -> float:
    return 0.0 if confidence == 1 else OPENING / weight(confidence)


def left_open(chance: float, confidence: float) -> float:
    least = opening(confidence)
    return min(max(chance, least), 1 - least)


def distribution(size: int, stated: Sequence[Claim], assumptions: Assumptions) -> Chances:
    """From facts or usual rates. The values that none speaks of share what remains."""
    confidence = max([claim.confidence for claim in stated], default=1.0)
    if stated and not assumptions.are_links_open and stated[0].source:
        confidence = 1.0 if is_link(stated[0].source[0].term) else confidence
    shares = [1.0] * size
    if assumptions.favoured is not None:
        shares[assumptions.favoured % size] += size
    return _filled(stated, shares, confidence)


def usual_chances(
    variable: Variable, proposition: Proposition, assumptions: Assumptions
) -> Chances:
    """What a variable is when no link acts on it."""
    size, usual = proposition.size, proposition.usual
    if usual or size > 2 or is_one_of(variable):
        return distribution(size, usual, assumptions)
    return 1 - assumptions.background, assumptions.background


def acts_of(
    links: Sequence[Link], proposition: Proposition, usual: Chances, assumptions: Assumptions
) -> list[Act]:
    if is_one_of(links[0].head):
        acts = [_row(row, proposition, usual, assumptions) for row in _rows(links)]
    else:
        acts = [_act(link, proposition, usual[1], assumptions) for link in links]
    return acts if assumptions.tilt == 1 else [_tilted(act, assumptions.tilt) for act in acts]


def _tilted(act: Act, tilt: float) -> Act:
    value = act.chances.index(max(act.chances))
    return act._replace(votes=act.votes * tilt ** min(value, 4)) if is_certain(act) else act


def _rows(links: Sequence[Link]) -> list[list[Link]]:
    """Links with one antecedent, each for another value, state one distribution together."""
    rows: dict[object, list[Link]] = {}
    for link in links:
        row = rows.setdefault((link.antecedent, link.choices, link.is_statistic), [])
        if any(other.value == link.value for other in row):
            rows[link] = [link]
        else:
            row.append(link)
    return list(rows.values())


def as_implication(strength: float, usual: float, confidence: float) -> tuple[float, float]:
    """The chances that it makes its consequent false and true, as a preventer or as a cause."""
    if strength > usual:
        return 0.0, left_open((strength - usual) / (1 - usual), confidence)
    return left_open(1 - strength / usual if usual else 1.0, confidence), 0.0


def certainty(link: Link, assumptions: Assumptions) -> float:
    """The confidence that decides what a link leaves open. A subject's own link is like a fact."""
    return link.confidence if assumptions.are_links_open or link.place is Place.OWN else 1.0


def trust(confidence: float, best: float) -> float:
    """A statement with under a tenth of the best confidence counts in proportion."""
    return min(1.0, 10 * confidence / best)


def condition_of(link: Link) -> Formula:
    return gate(False, [link.antecedent, *link.choices]) if link.choices else link.antecedent


def _act(link: Link, proposition: Proposition, usual: float, assumptions: Assumptions) -> Act:
    strength, confidence = link.strength, certainty(link, assumptions)
    if link.is_statistic or (link.is_denial and not proposition.usual):
        no, yes = left_open(1 - strength, confidence), left_open(strength, confidence)
    else:
        no, yes = as_implication(strength, usual, confidence)
    share = trust(link.confidence, proposition.best_confidence)
    return Act(condition_of(link), (no * share, yes * share), _votes(link), (), (link,))


def _row(
    links: Sequence[Link], proposition: Proposition, usual: Chances, assumptions: Assumptions
) -> Act:
    """The values that no link of the row speaks of share what remains, in their usual way."""
    best = max(links, key=lambda link: (link.confidence, link.strength))
    stated = [Claim(link.value, link.strength, link.confidence, ()) for link in links]
    chances = _filled(stated, [share + 1e-100 for share in usual], certainty(best, assumptions))
    share = trust(best.confidence, proposition.best_confidence)
    shrunk = tuple([share * chance for chance in chances])
    return Act(condition_of(best), shrunk, _votes(best), (), tuple(links))


def _votes(link: Link) -> float:
    """Among implications, one without exceptions prevails."""
    if link.is_statistic:
        return weight(link.confidence)
    return weight(link.confidence) / (4 * link.strength * (1 - link.strength) + 0.001)


def _filled(stated: Sequence[Claim], shares: list[float], confidence: float) -> Chances:
    chances = [0.0] * len(shares)
    for claim in stated:
        chances[claim.value], shares[claim.value] = claim.strength, 0.0
    rest = max(1 - sum(chances), 0.0) / (sum(shares) or 1.0)
    least = opening(confidence)
    chances = [max(c + rest * share, least) for c, share in zip(chances, shares, strict=True)]
    total = sum(chances)
    return tuple([chance / total if total else 1 / len(chances) for chance in chances])
