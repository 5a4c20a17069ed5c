"""Vectors and substitutes from a language model."""
