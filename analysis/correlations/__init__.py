"""Correlations in bands, with their intervals and sensitivity."""
