"""Model families, fits and prediction."""
