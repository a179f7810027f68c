"""Finds the terms that may match a pattern, in time that does not depend on the others.

This is a discrimination tree that grows where it is asked: a bucket is split on a position the
first time that a pattern constrains it, and every split is kept up to date from then on.
"""

from collections.abc import Hashable, Iterator
from typing import Generic, TypeAlias, TypeVar

from pln_thrml.knowledge.terms import Opaque, Term, is_variable

_Key = TypeVar("_Key", bound=Hashable)
_Path: TypeAlias = tuple[int, ...]

_SMALL = 8
_MOST_SPLITS_DEEP = 32
_ANYTHING = None


class TermIndex(Generic[_Key]):
    __slots__ = ("_splits", "terms")

    def __init__(self) -> None:
        self.terms: dict[_Key, Term] = {}
        self._splits: dict[_Path, dict[Hashable, TermIndex[_Key]]] | None = None

    def add(self, key: _Key, term: Term) -> None:
        self.terms[key] = term
        if self._splits:
            for path, split in self._splits.items():
                _bucket(split, _label(term, path)).add(key, term)

    def remove(self, key: _Key) -> None:
        term = self.terms.pop(key)
        for path, split in (self._splits or {}).items():
            bucket = split[label := _label(term, path)]
            bucket.remove(key)
            if not bucket.terms:
                del split[label]

    def candidates(self, pattern: Term) -> list[_Key]:
        """The keys of all terms that match, and of few others. Repeated variables are ignored."""
        return list(self._candidates(pattern))

    def has_candidates(self, pattern: Term) -> bool:
        return any(True for _ in self._candidates(pattern))

    def _candidates(self, pattern: Term) -> Iterator[_Key]:
        buckets, found = [self], []
        for _, (path, label) in zip(range(_MOST_SPLITS_DEEP), _labels(pattern, ()), strict=False):
            found += [bucket for bucket in buckets if len(bucket.terms) <= _SMALL]
            splits = [bucket._split(path) for bucket in buckets if len(bucket.terms) > _SMALL]
            buckets = [split[key] for split in splits for key in (label, _ANYTHING) if key in split]
            if not buckets:
                break
        for bucket in found + buckets:
            yield from (key for key, term in bucket.terms.items() if _may_match(term, pattern))

    def _split(self, path: _Path) -> dict[Hashable, "TermIndex[_Key]"]:
        self._splits = self._splits or {}
        if path not in self._splits:
            split: dict[Hashable, TermIndex[_Key]] = {}
            for key, term in self.terms.items():
                _bucket(split, _label(term, path)).terms[key] = term
            self._splits[path] = split
        return self._splits[path]


def _bucket(split: dict[Hashable, TermIndex[_Key]], label: Hashable) -> TermIndex[_Key]:
    return split.get(label) or split.setdefault(label, TermIndex())


def _label(term: Term, path: _Path = ()) -> Hashable:
    """What stands at `path`. Splits on the lengths of the expressions above it come first."""
    for position in path:
        if type(term) is not tuple:
            return _ANYTHING
        term = term[position]
    if type(term) is tuple:
        return (len(term),)
    label: Hashable = _ANYTHING if type(term) is Opaque or is_variable(term) else term
    return label


def _labels(pattern: Term, path: _Path) -> Iterator[tuple[_Path, Hashable]]:
    if (label := _label(pattern)) is not _ANYTHING:
        yield path, label
        if type(pattern) is tuple:
            for position, child in enumerate(pattern):
                yield from _labels(child, (*path, position))


def _may_match(a: Term, b: Term) -> bool:
    if type(a) is tuple and type(b) is tuple:
        return len(a) == len(b) and all(map(_may_match, a, b))
    return a == b or _label(a) is _ANYTHING or _label(b) is _ANYTHING
