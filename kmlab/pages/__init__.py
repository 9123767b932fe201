"""HTML and whole-file writes, for the batch and the report alike."""
