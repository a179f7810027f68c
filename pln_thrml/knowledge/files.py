"""Reading .metta files as data, and writing files so that a failure changes nothing."""

import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from pln_thrml.errors import PLNError, SourceError
from pln_thrml.knowledge.lookalikes import is_meant_as_a_statement
from pln_thrml.knowledge.named import under_name
from pln_thrml.knowledge.reader import read_terms
from pln_thrml.knowledge.terms import Term, is_form

FilePath: TypeAlias = str | os.PathLike[str]


class Entry(NamedTuple):
    line: int
    term: Term
    is_call: bool
    """It follows a `!`."""


def read_text(path: FilePath) -> str:
    """The text of a UTF-8 file."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise PLNError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(path, line, "this is not UTF-8 text; save the file as UTF-8") from None


def read_entries(text: str, source: object) -> Iterator[Entry]:
    """The atoms and calls of a program. `!(compileadd NAME ATOM)` spells `(InKB NAME ATOM)`."""
    is_call = False
    for line, term in read_terms(text, source):
        if term == "!":
            is_call = True
            continue
        if is_call and is_form(term, "compileadd", 2) and is_meant_as_a_statement(term[2]):
            term, is_call = under_name(term[1], term[2]), False
        yield Entry(line, term, is_call)
        is_call = False


def write_atomically(path: FilePath, content: bytes) -> None:
    """Replace a file whole, keeping its permissions and any symbolic link to it."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise PLNError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
