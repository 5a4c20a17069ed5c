"""Whole pages: a report's opening, a lemma up close, an annotator's sheet."""
