# A node's sign of life, which goes on while it computes.

string node
string run_id        # The run that it is ready for.
float64 last_sample  # s, the last that it has dealt with.
bool leaving         # It was told to exit, and will once the run is over.
string failure       # Why it cannot go on with this run, if it cannot.
string run_folder    # From the recorder, once the results are written.
