"""A visitor's race: its text, its job and its controls."""
