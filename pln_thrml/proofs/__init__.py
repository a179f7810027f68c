"""Rule-by-rule PLN over statements, with upstream PLN's rules and confidence formulas."""
