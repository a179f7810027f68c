"""What PeTTa reaches with `py-call`, which takes `module.function` and passes lists."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pln_thrml.conclusion import Conclusion
from pln_thrml.rules import calls as rules
from pln_thrml_ext import on_petta


def binding_file() -> str:
    """The Prolog file that lib_thrml.metta loads."""
    return str(Path(on_petta.__file__).with_name("binding.pl"))


def _on_lists(rule: Callable[..., Conclusion]) -> Callable[..., list[Any]]:
    def call(*premises: Any) -> list[Any]:
        pairs = [tuple(p[1:]) if isinstance(p, list) and p[:1] == ["stv"] else p for p in premises]
        return ["stv", *rule(*pairs)]

    return call


mp = _on_lists(rules.modus_ponens)
deduction = _on_lists(rules.deduction)
abduction = _on_lists(rules.abduction)
induction = _on_lists(rules.induction)
inversion = _on_lists(rules.inversion)
revision = _on_lists(rules.revise)
negation = _on_lists(rules.negate)
