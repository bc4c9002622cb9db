"""The studies' names, apart from their code so that a help text can list them at once.

Each is a module of this package with a `STUDY` in it.
"""

STUDIES = ("calibration", "faults", "objectives", "ridge", "safety", "safety-motions")
