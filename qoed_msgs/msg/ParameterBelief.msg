# A Gaussian over the free parameters, with the noise that was learned beside it.

string run_id
uint32 model_version         # The latest DynamicsModel when this was made.
float64 last_sample          # s, the last that went into it.
string[] names               # Such as payload.mass.
string[] units               # SI, one a name.
float64[] mean               # In `units`.
float64[] std                # In `units`: the root of the covariance's diagonal.
float64[] covariance         # Row-major, names by names.
string[] critical            # The parameters that the data so far show and tell apart.
string[] channels            # The signals that the model predicts.
float64[] noise_variances    # Row-major, channels by time scales, in each channel's unit squared.
float64[] noise_correlation  # Row-major, channels by channels, no unit.
Change[] changes
float64 cpu_seconds          # s of processor time that this update took.
