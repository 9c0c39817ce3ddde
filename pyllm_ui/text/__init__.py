"""The visitor's language, and refusals put into it."""
