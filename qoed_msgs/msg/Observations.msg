# A batch of sensor samples. Every time in a run's messages is in seconds since `origin`.

string run_id
builtin_interfaces/Time origin  # The run's zero, on the driver's clock.
string[] names                  # The signals, such as panda_joint1/effort.
float64[] time                  # s, strictly increasing through the run.
float64[] values                # SI units, row-major: a row a time, a column a name. NaN is no sample.
uint32 motions_begun            # How many motions have gone to the driver in this run.
float64 motion_began            # s, when the latest of them did.
