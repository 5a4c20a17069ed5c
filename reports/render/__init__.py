"""One format-neutral table, one renderer per format, and the figures' style."""
