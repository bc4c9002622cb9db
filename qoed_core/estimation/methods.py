"""The estimators' names, apart from their code so that a help text can list them at once."""

METHODS = ("auto", "cem", "gauss-newton")
