"""From bytes to one type of table. Nothing here knows about words."""
