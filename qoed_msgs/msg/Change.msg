# The robot stopped being what the belief said.

float64 time       # s, when it most likely happened.
float64 noticed    # s, the last sample that had arrived when it was found.
string cause       # The likeliest group of parameters.
string[] reopened  # The parameters that were set back to their prior spread.
