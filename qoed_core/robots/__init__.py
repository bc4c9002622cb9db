"""Robots: one folder of data each, and the code that assembles one from its profile."""
