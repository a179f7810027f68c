"""The interactive prompt."""

import re
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.reader import UnfinishedError, read_terms
from pln_thrml_ext.dispatch import OPERATIONS
from pln_thrml_ext.runner import Runner

_GREETING = "Type a statement to add it, or !(call) to run it. Tab completes; Ctrl-D leaves."
_WORDS = [*OPERATIONS, "add-atom", "remove-atom", "get-atoms", "match", "help!", "import!", "&self"]


def repl(files: tuple[Path, ...]) -> None:
    runner = Runner(Path.cwd(), cancellable=True)
    list(runner.run("!(import! &self pln_thrml_ext:lib_pln)", "<start>"))
    for path in files:
        for results in runner.run_file(path):
            click.echo(results)
    session = _prompt_session()
    click.echo(_GREETING)
    while True:
        try:
            for results in runner.run(session.prompt(), "<input>"):
                click.echo(results)
        except PLNError as error:
            click.secho(f"Error: {re.sub(r'^<input>:[0-9]+: ', '', str(error))}", fg="red")
        except KeyboardInterrupt:
            click.echo("Cancelled.")
        except EOFError:
            return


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
        completer=WordCompleter(sorted(_WORDS), pattern=re.compile(r"[^\s()]+")),
        complete_while_typing=False,
        key_bindings=keys,
    )


def _is_unfinished(text: str) -> bool:
    try:
        list(read_terms(text))
    except PLNError as error:
        return isinstance(error, UnfinishedError)
    return False
