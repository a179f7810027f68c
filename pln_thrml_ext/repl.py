"""The interactive prompt."""

import re
from pathlib import Path

import click
from hyperon import Atom
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from pln_thrml.errors import PLNError
from pln_thrml.knowledge import lookalikes
from pln_thrml.knowledge.files import Entry, read_entries
from pln_thrml.knowledge.named import parse_named
from pln_thrml.knowledge.reader import UnfinishedError, read_terms
from pln_thrml.knowledge.terms import brief
from pln_thrml_ext import display
from pln_thrml_ext.on_hyperon.runner import Runner
from pln_thrml_ext.operations.session import Remarks
from pln_thrml_ext.operations.table import OPERATIONS

_GREETING = "Type a statement to add it, or !(call) to run it. Tab completes; Ctrl-D leaves."
_CALLS = [*OPERATIONS, "add-atom", "remove-atom", "get-atoms", "match", "bind!", "help!", "import!"]
_TYPED = "<input>"


class Prompt:
    """What the prompt does with files and typed text."""

    def __init__(self, folder: Path) -> None:
        self._runner = Runner(folder, cancellable=True)
        list(self._runner.run("!(import! &self pln_thrml_ext:lib_pln)", "<start>"))
        self._remarks = self._runner.session.remarks = Remarks()

    def run_file(self, path: Path) -> None:
        store = self._runner.store
        count, known = store.statement_count, {*store.lookalikes, *store.faults}
        for results in self._runner.run_file(path):
            self._print(results)
        if count := store.statement_count - count:
            click.echo(f"{display.count_text(count)} from {path}.")
        else:
            _warn(f"{path}: this file holds no statement")
        for key, problem in sorted((store.lookalikes | store.faults).items()):
            if key not in known:
                _warn(problem)

    def enter(self, text: str) -> None:
        self._remarks.clear()  # of a call that failed
        try:
            for entry in list(read_entries(text, _TYPED)):
                if entry.is_call:
                    self._print(self._runner.call(entry, _TYPED))
                else:
                    self._add(entry)
        except PLNError as error:
            click.secho(f"Error: {re.sub(rf'^{_TYPED}:[0-9]+: ', '', str(error))}", fg="red")

    def _add(self, entry: Entry) -> None:
        """A faulty statement is refused, as it would stop all reasoning until removed."""
        atom = entry.term
        _, statements = parse_named(atom)
        if isinstance(atom, tuple) and atom and atom[0] in _CALLS and not statements:
            raise PLNError(f"this call was neither run nor stored; put ! before it: !{brief(atom)}")
        self._runner.add(entry, _TYPED)
        if not statements and lookalikes.looks_like_a_statement(atom):
            _warn(f"{brief(atom)} {lookalikes.ADVICE}")

    def _print(self, results: list[Atom]) -> None:
        click.echo(display.results_text(list(map(self._runner.to_term, results)), self._remarks))
        self._remarks.clear()


def repl(files: tuple[Path, ...]) -> None:
    prompt = Prompt(Path.cwd())
    for path in files:
        prompt.run_file(path)
    terminal = _prompt_session()
    click.echo(_GREETING)
    while True:
        try:
            prompt.enter(terminal.prompt())
        except KeyboardInterrupt:
            click.echo("Cancelled.")
        except EOFError:
            return


def _warn(message: str) -> None:
    click.secho(f"Warning: {message}", fg="yellow")


def _prompt_session() -> PromptSession[str]:
    folder = Path(click.get_app_dir("pln-thrml"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    keys = KeyBindings()

    @keys.add("enter")
    def submit_if_finished(event: KeyPressEvent) -> None:
        if _is_unfinished(event.current_buffer.text):
            event.current_buffer.newline(copy_margin=False)
        else:
            event.current_buffer.validate_and_handle()

    return PromptSession(
        "pln> ",
        multiline=True,
        prompt_continuation=" ... ",
        history=FileHistory(folder / "history"),
        completer=WordCompleter(sorted([*_CALLS, "&self"]), pattern=re.compile(r"[^\s()]+")),
        complete_while_typing=False,
        key_bindings=keys,
    )


def _is_unfinished(text: str) -> bool:
    try:
        list(read_terms(text))
    except PLNError as error:
        return isinstance(error, UnfinishedError)
    return False
