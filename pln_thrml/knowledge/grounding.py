"""Variable binding: tabled backward chaining over Horn clauses, with no recursion.

Each goal is expanded once and its answers are shared, so cycles end. Goals take turns to offer
their clauses, so a hub or an endless branch starves nothing.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from pln_thrml.knowledge.guards import inputs, is_guard, may_hold_guards
from pln_thrml.knowledge.terms import MAX_NESTING, Term, depth, is_ground, is_variable, leaves
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify, variables

MAX_LEAVES = 1000
_TURN = 16
WHATEVER = "_"

Goal: TypeAlias = Any
"""A term, or a value of its own that a source uses for one. The grounder takes that for a leaf."""


class Clause(NamedTuple):
    """`head` follows from all of `body`. Whoever offers the clause interprets `how`."""

    head: Goal
    body: tuple[Goal, ...] = ()
    how: Any = None
    rule: Term | None = None
    """The statement with variables behind the clause, to name in a refusal."""


Source: TypeAlias = Callable[[Goal], Iterable[Clause]]
"""The clauses whose heads may unify with a goal."""
_Item: TypeAlias = tuple["_Table", Clause, tuple[int, ...]]
"""A clause at work for a goal, and the positions in its body that are still to be shown."""


@dataclass(slots=True)
class _Table:
    goal: Term
    ground: bool
    answers: dict[Term, None] = field(default_factory=dict)
    waiting: list[_Item] = field(default_factory=list)


class Grounder:
    def __init__(
        self, *sources: Source, parts_of: Callable[[Term], Iterable[Term]] = lambda term: [term]
    ) -> None:
        """A source is only consulted while those before it have nothing left to offer.

        `parts_of` gives what a clause derives whose head is a variable, once that is bound.
        """
        self.derivations: dict[Term, list[Clause]] = {}
        """The ground clauses that derive each ground goal, in the order of first derivation."""
        self.steps = 0
        self.last_rule: Term | None = None
        self.overgrown: Term | None = None
        """A rule whose instances grew past the limits on terms, and were left out."""
        self._sources, self._parts_of = sources, parts_of
        self._has_open_guards = False
        """Whether a guard was asked before its inputs were known."""
        self._offers: list[deque[tuple[_Table, Iterator[Clause]]]] = [deque() for _ in sources]
        self._tables: dict[Term, _Table] = {}
        self._ready: deque[_Item] = deque()

    def want(self, goal: Goal) -> dict[Goal, None]:
        """The instances of `goal` derived so far, which grow as the grounder runs."""
        return self._table(goal).answers

    def run(self, until: Callable[[], object], sources: int | None = None) -> bool:
        """Work, with the first few sources or all. Returns whether nothing is left to do."""
        queues = self._offers[:sources]
        while not until():
            if self._ready:
                self._advance(*self._ready.popleft())
            elif offers := next(filter(None, queues), None):
                table, clauses = offers.popleft()
                turn = list(islice(clauses, _TURN))
                if len(turn) == _TURN:
                    offers.append((table, clauses))
                for clause in turn:
                    self._start(table, clause)
            else:
                return True
        return not (self._ready or any(queues))

    def _table(self, goal: Term) -> _Table:
        if table := self._tables.get(goal):
            return table
        if not (ground := is_ground(goal)) and (table := self._tables.get(goal := renamed(goal))):
            return table
        table = self._tables[goal] = _Table(goal, ground)
        if not ground and is_guard(goal) and inputs(goal):
            self._has_open_guards = True
        for source, offers in zip(self._sources, self._offers, strict=True):
            offers.append((table, iter(source(goal))))
        return table

    def _start(self, table: _Table, clause: Clause) -> None:
        pending = tuple(range(len(clause.body)))
        if clause.rule is None and clause.head is table.goal:
            if not table.ground and any(map(may_hold_guards, clause.body)):
                pending = tuple(sorted(pending, key=lambda position: _turn(clause.body[position])))
            self._advance(table, clause, pending)
        elif clause.body and is_variable(clause.head):
            # Binding it to the goal would ask of what is said that it is said, and so on for ever.
            self._bind(table, clause, pending, {})
        elif unify(table.goal, clause.head, bindings := {}):  # type: ignore[var-annotated]
            self._bind(table, clause, pending, bindings)

    def _bind(
        self, table: _Table, clause: Clause, pending: tuple[int, ...], bindings: Mapping[str, Term]
    ) -> None:
        head, body = terms = substitute(clause[:2], bindings)
        self.steps += (size := count_leaves(terms)) // 4
        self.last_rule = clause.rule or self.last_rule
        if bindings and is_overgrown(terms, size):
            self.overgrown = self.last_rule
            return
        if body and is_variable(clause.head) and not is_variable(head):
            for part in self._parts_of(head):
                if unify(table.goal, part, matched := Bindings()):
                    self._bind(table, clause._replace(head=part, body=body), pending, matched)
            return
        if len(pending) > 1:
            pending = tuple(sorted(pending, key=lambda at: (_turn(body[at]), _freedom(body[at]))))
        self._ready.append((table, Clause(head, body, clause.how, clause.rule), pending))

    def _advance(self, table: _Table, clause: Clause, pending: tuple[int, ...]) -> None:
        self.steps += 1
        for shown, position in enumerate(pending):
            needed = self._table(clause.body[position])
            if not (needed.ground and needed.answers):
                needed.waiting.append(item := (table, clause, pending[shown:]))
                for answer in needed.answers:
                    self._resolve(item, answer)
                return
        if self._has_open_guards and (again := self._since_narrowed(clause.body)):
            self._ready.append((table, clause, again))
            return
        if table.ground:
            if clause.rule is not None and not self._is_settled(table, clause):
                return
            self.derivations.setdefault(table.goal, []).append(clause)
        answer = table.goal if table.ground else renamed(clause.head)
        if answer not in table.answers:
            table.answers[answer] = None
            if table.ground:
                self._ready.extend(table.waiting)
                table.waiting.clear()
            for item in table.waiting:
                self._resolve(item, answer)

    def _resolve(self, item: _Item, answer: Term) -> None:
        """Go on with one answer to a pattern. A ground answer is then a goal of its own."""
        table, clause, pending = item
        bindings: Bindings = {}
        self.steps += 1
        if unify(renamed(answer, self.steps), clause.body[pending[0]], bindings):
            self._bind(table, clause, pending if is_ground(answer) else pending[1:], bindings)

    def _since_narrowed(self, body: tuple[Goal, ...]) -> tuple[int, ...]:
        """The premises that passed for want of a guard's inputs, and may have those by now."""
        return tuple(
            position
            for position, premise in enumerate(body)
            if not is_ground(premise) and renamed(premise) not in self._table(premise).answers
        )

    def _is_settled(self, table: _Table, clause: Clause) -> bool:
        """If a premise was only shown for all values of a variable, show it for this one."""
        if all(premise in self.derivations for premise in clause.body):
            return True
        bindings = dict.fromkeys(variables(clause.body), WHATEVER)
        self._bind(table, clause, tuple(range(len(clause.body))), bindings)
        return False


def with_whatever(term: Term) -> Term:
    """What holds for all values of its variables is shown for one."""
    return substitute(term, dict.fromkeys(variables(term), WHATEVER))


def count_leaves(term: Term) -> int:
    """Counts no further than the limit, since shared parts can make a term astronomically large."""
    return len(list(islice(leaves(term), MAX_LEAVES + 1)))


def is_overgrown(term: Term, leaf_count: int) -> bool:
    return leaf_count > MAX_LEAVES or (leaf_count > 50 and depth(term) > MAX_NESTING)


def _turn(goal: Goal) -> int:
    """A guard goes first once its inputs are known, so that it prunes. Until then it goes last."""
    if not may_hold_guards(goal):
        return 0
    if inputs(goal):
        return 2 if is_guard(goal) else 1
    return -1 if is_guard(goal) else 0


def _freedom(goal: Term) -> float:
    """The share of a goal that is variable. The least free goal has the fewest answers."""
    flags = [is_variable(leaf) for leaf in leaves(goal)]
    return sum(flags) / max(len(flags), 1)
