"""The few places where the app relies on more than its libraries promise."""
