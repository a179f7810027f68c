"""Reading hyperon's own spaces safely.

Past 1,024 distinct leaves, reading one aborts the process or returns the wrong atoms, and nothing
tells in advance. So a forked child reads first, and we read only if it came through.
"""

import faulthandler
import os
import resource
import warnings
from collections.abc import Callable, Sequence

from hyperon import Atom, GroundedAtom, SpaceRef

from pln_thrml.errors import LimitError
from pln_thrml.knowledge.reader import read_terms
from pln_thrml.knowledge.terms import Term
from pln_thrml_ext import interrupts
from pln_thrml_ext.atoms import Codec

MOST_LEAVES = 1024
DEFINITIONS = [term for _, term in read_terms("(= (STV $a) $b) (= (kb) $a)")]
STATEMENTS = DEFINITIONS + [
    term
    for _, term in read_terms(
        "($a $b) (Sentence $a $b) (: $a $b $c) (.tv $a $b) (≞ $a $b) (OneOf $a $b)"
    )
]


def read(space: GroundedAtom, patterns: Sequence[Term], codec: Codec) -> list[Term]:
    """The atoms that match, those of imported files too.

    Raises:
        LimitError: The space has outgrown hyperon's index.
    """
    reference, queries = space.get_object(), [codec.to_atom(pattern) for pattern in patterns]
    if not _is_sound(reference, queries):
        raise _outgrown("this space holds")
    return [codec.to_term(atom) for atom in _matches(reference, queries)]


def exchange(space: GroundedAtom, old: Sequence[Term], new: Sequence[Term], codec: Codec) -> None:
    """Remove some atoms and add others, unless the space would then be unreadable."""
    reference, kept = space.get_object(), set(old) & set(new)
    gone, added = ([codec.to_atom(t) for t in terms if t not in kept] for terms in (old, new))

    def change() -> None:
        for atom in gone:
            reference.remove_atom(atom)
        for atom in added:
            reference.add_atom(atom)

    if not _is_sound(reference, [codec.to_atom(pattern) for pattern in STATEMENTS], change):
        raise _outgrown("with these conclusions the space would hold")
    interrupts.uninterrupted(change)


def _outgrown(subject: str) -> LimitError:
    return LimitError(
        f"{subject} more than {MOST_LEAVES:,} distinct symbols and numbers, which hyperon's own"
        ' space cannot hold; keep the statements in (thrml-load "file.metta") or (thrml-kb),'
        " or use pln-thrml run"
    )


def _matches(space: SpaceRef, queries: list[Atom]) -> list[Atom]:
    return [atom for query in queries for atom in space.subst(query, query)]


def _is_sound(
    space: SpaceRef, queries: list[Atom], change: Callable[[], None] = lambda: None
) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of forking with threads; the child uses none of them
        child = os.fork()
    if child:
        return os.waitpid(child, 0)[1] == 0
    sound = False
    try:
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        os.environ["RUST_BACKTRACE"] = "0"
        change()
        space.atom_count()
        sound = not any(space.query(atom).is_empty() for atom in _matches(space, queries))
    finally:
        os._exit(not sound)
