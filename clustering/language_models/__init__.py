"""Vectors and substitutes from pretrained models."""
