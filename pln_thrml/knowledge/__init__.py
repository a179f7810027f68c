"""Terms, statements, and the indexed store that holds them."""
