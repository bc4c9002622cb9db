# A simulated robot's hidden parameters. Only the recorder listens.

string[] names
float64[] values  # SI units.
