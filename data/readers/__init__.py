"""Readers of gold standards, measurements, substitutes, distances and vectors."""
