"""Finding and sampling words in running text."""
