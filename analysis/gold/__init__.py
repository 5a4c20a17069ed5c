"""From judgments to gold standards, and their quality."""
