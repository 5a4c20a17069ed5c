"""Bytes and tables, with nothing about words."""
