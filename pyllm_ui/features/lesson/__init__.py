"""The lesson: its steps as data, the experiments that answer them, and the claims to check."""
