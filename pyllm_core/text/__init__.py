"""Words and numbers as people read them: translation, the names of things, and number formats."""
