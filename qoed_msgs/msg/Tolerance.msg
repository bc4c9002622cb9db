# An accuracy asked of one parameter.

string parameter    # Its name, such as payload.mass, or a glob.
float64 half_width  # Half the width of its 95% interval, in the parameter's SI unit.
