"""The `auto` back end."""

from pln_thrml.sampling import cheapest_estimate as estimate

__all__ = ["estimate"]
