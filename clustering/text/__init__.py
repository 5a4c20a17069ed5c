"""From raw text to senses: corpora, encoders and word sense discrimination."""
