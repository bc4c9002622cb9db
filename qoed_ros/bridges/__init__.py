"""Simulated robots behind the topics of their real drivers."""
