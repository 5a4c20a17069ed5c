"""People's judgments: their layouts, and the rules for which of them count."""
