# One sweep of a base's scanner. It follows the Observations that reach its time.

string run_id
float64 time             # s
float32 angle_min        # rad
float32 angle_increment  # rad
float32 range_min        # m
float32 range_max        # m
float32[] ranges         # m, as in sensor_msgs/LaserScan.
