"""A study, its tables and its figures."""
