"""The factors of a group of symmetric links, some of whose members directed links may set.

A member that is set has that value, and the others follow, conditional on those that are set:
P(members | settings) = P(members) · [they agree with the settings] / P(settings). With one such
member that is plain, as the group can be written outward from it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Floats, log
from pln_thrml.errors import LimitError
from pln_thrml.graph import Table
from pln_thrml.graph.elimination import combine
from pln_thrml.graph.marginals import sizes_of, sum_out
from pln_thrml.graph.mechanisms import Following
from pln_thrml.graph.ordering import Width
from pln_thrml.joint.builder import Builder
from pln_thrml.joint.chances import Assumptions, distribution, opening
from pln_thrml.joint.conclusions import add_conclusion
from pln_thrml.joint.couplings import Coupling
from pln_thrml.joint.formulas import Variable, in_copy
from pln_thrml.joint.orient import Decision, Turn
from pln_thrml.joint.program import Block, Group
from pln_thrml.knowledge.terms import brief

MAX_SETTINGS = 3**9
"""The states of a table of P(settings). With more, the group is simulated."""
_WIDTH = Width(neighbours=18, entries=2**22)


class _Piece(NamedTuple):
    """A factor over members, by their places in the group."""

    table: Table
    is_directed: bool


def add_group(
    builder: Builder,
    group: Group,
    couplings: Mapping[Block, Coupling],
    decisions: Mapping[Variable, Decision],
    turns: Mapping[Variable, Turn],
    drawn_as: Mapping[Variable, Variable],
    assumptions: Assumptions,
) -> None:
    """`drawn_as` names the helper that holds a member's value before its own cycle acts on it."""
    members = group.members
    settable = [
        place for place, member in enumerate(members) if decisions[member] != Decision(None)
    ]
    root = settable[0] if settable else 0
    size = builder.shape([members[root]])[0]
    rate = distribution(size, group.rates[root], Assumptions(0.0))
    pieces = list(_outward(group, couplings, root, assumptions.are_links_open))
    if len(settable) < 2 and not any(member in turns for member in members):
        start, acts = decisions[members[root]]
        add_conclusion(builder, members[root], acts, start or rate)
        for table, is_directed in pieces:
            scope = [members[place] for place in table.nodes]
            if is_directed:
                builder.conditional(scope, np.exp(table.values[0]))
            else:
                builder.factor(scope, table.values[0])
        return
    tables = [Table([root], log(np.array([rate]))), *[piece.table for piece in pieces]]
    settings = {place: _setting(builder, members[place], decisions) for place in settable}
    timing = [turns.get(member, Turn(0, None)) for member in members]
    drawn_at = [math.inf if turn.drawn_at is None else turn.drawn_at for turn in timing]
    for now in sorted(set(drawn_at)):
        names = []
        for member, turn in zip(members, drawn_at, strict=True):
            if turn > now:
                names.append(builder.helper("draft", *builder.shape([member])))
            else:
                names.append(drawn_as.get(member, member) if turn == now else member)
        settled = [place for place, turn in enumerate(drawn_at) if turn < now]
        heeded = {p: s for p, s in settings.items() if timing[p].set_at <= now <= drawn_at[p]}
        _add_following(builder, tables, names, settled, heeded, members[0])


def _outward(
    group: Group, couplings: Mapping[Block, Coupling], root: int, is_open: bool
) -> Iterator[_Piece]:
    """Each block, given the member by which it is entered from the root."""
    places = {member: place for place, member in enumerate(group.members)}
    touching: dict[int, list[tuple[Block, list[int]]]] = {}
    for block in group.blocks:
        inside = [places[in_copy(group.subject, concept)] for concept in block.members]
        for place in inside:
            touching.setdefault(place, []).append((block, inside))
    seen = {root}
    for entry in (order := [root]):
        for block, inside in touching.get(entry, ()):
            if not (new := [place for place in inside if place not in seen]):
                continue
            seen.update(new)
            order += new
            rates, tables, forbidden, _, _ = couplings[block]
            if len(inside) == 2:
                joint = np.exp(tables[0].values[0])
                joint, far = (joint, rates[1]) if inside[0] == entry else (joint.T, rates[0])
                least = opening(max(tie.confidence for tie in block.ties)) if is_open else 0.0
                yield _Piece(Table([entry, *new], log(_rows(joint, far, least))[None]), True)
                continue
            for nodes, values in tables if is_open else [*tables, *forbidden]:
                yield _Piece(Table([inside[node] for node in nodes], values), False)
            rate = rates[inside.index(entry)]
            yield _Piece(Table([entry], -log(np.where(rate > 0, rate, 1.0))[None]), False)


def _rows(joint: Floats, usual: Floats, least: float) -> Floats:
    """P(second | first). What a certain link leaves open is shared as the base rates are."""
    totals = joint.sum(axis=1, keepdims=True)
    rows = np.where(totals > 0, joint / np.maximum(totals, 1e-300), usual)
    rows = np.maximum(rows, least * usual)
    normalised: Floats = rows / rows.sum(axis=1, keepdims=True)
    return normalised


def _setting(
    builder: Builder, member: Variable, decisions: Mapping[Variable, Decision]
) -> Variable:
    """A node for the value to which links set a member. One more value means that none does."""
    start, acts = decisions[member]
    (size,) = builder.shape([member])
    padded = [act._replace(chances=(*act.chances, 0.0)) for act in acts]
    setting = builder.helper("setting", size + 1)
    add_conclusion(builder, setting, padded, (*start, 0.0) if start else (*[0.0] * size, 1.0))
    return setting


def _add_following(
    builder: Builder,
    tables: Sequence[Table],
    names: Sequence[Variable],
    settled: Sequence[int],
    settings: Mapping[int, Variable],
    first: Variable,
) -> None:
    """Draw `names`, given the `settled` ones and the settings of others."""
    known = [*settled, *settings]
    conditions = [*[names[place] for place in settled], *settings.values()]
    if math.prod(builder.shape(conditions)) > MAX_SETTINGS:
        nodes = [builder.nodes[name] for name in names]
        builder.mechanisms.append(
            Following(
                tuple([Table([nodes[place] for place in t.nodes], t.values) for t in tables]),
                tuple([node for place, node in enumerate(nodes) if place not in settled]),
                {nodes[place]: builder.nodes[setting] for place, setting in settings.items()},
                f"the group of symmetric links around {brief(first)}, with {len(known)} members"
                " that directed links set,",
            )
        )
        return
    for places, values in tables:
        builder.factor([names[place] for place in places], values[0])
    for place, setting in settings.items():
        (size,) = builder.shape([names[place]])
        builder.factor([setting, names[place]], log(np.vstack([np.eye(size), np.ones(size)])))
    if not known:
        return
    marginal = sum_out(tables, set(known), _WIDTH)
    if len(sizes_of(marginal)) > len(known):
        raise LimitError(
            f"directed links set several members of the symmetric links around {brief(first)},"
            " which are too dense for the others to follow; state base rates for their antecedents"
        )
    logs = combine(marginal, known)[0]
    for axis in range(len(settled), len(known)):
        logs = np.concatenate([logs, np.logaddexp.reduce(logs, axis, keepdims=True)], axis)
    builder.factor(conditions, np.where(np.isfinite(logs), -logs, 0.0))
