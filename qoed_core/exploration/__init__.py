"""Safe motions, the choice among them, and when to stop."""
