"""The belief over the parameters, and how data change it."""
