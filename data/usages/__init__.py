"""Sentences and their targets."""
