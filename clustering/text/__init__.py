"""Everything that starts from sentences. A study of substitutes or ratings never imports it."""
