"""Splitting usages into senses, and describing the senses."""
