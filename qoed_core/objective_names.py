"""The names of the exploration objectives, the default first. Importing them does not load NumPy."""

OBJECTIVES = ("qoed-bayes", "qoed", "agnostic", "boed", "d-optimal", "random")
