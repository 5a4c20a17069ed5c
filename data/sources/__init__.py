"""The corpora and their download."""
