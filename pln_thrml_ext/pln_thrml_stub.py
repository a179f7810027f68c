"""What module.metta imports. Hyperon executes this file twice, so it holds no state."""

from hyperon import Atom, MeTTa
from hyperon.ext import register_atoms

from pln_thrml_ext.on_hyperon.binding import definer


@register_atoms(pass_metta=True)  # type: ignore[untyped-decorator]
def tokens(metta: MeTTa) -> dict[str, Atom]:
    return {"thrml-define!": definer(metta)}
