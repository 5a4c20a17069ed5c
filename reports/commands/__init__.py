"""What the commands that stand outside a study compute and show."""
