"""Measurements of the installed stack, which take too long for the tests."""
