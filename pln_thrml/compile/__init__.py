"""From PLN to factor graphs."""
