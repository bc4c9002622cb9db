# The policy's decision: the next motion, the end of the run, or both. An arm's motions queue. A base's replace each
# other, and their velocities are twists that are joined by straight lines.

string run_id
uint32 model_version
float64 last_sample                         # s, that of the belief it was planned under.
float64 expires                             # s. It is refused if it has not begun by then.
trajectory_msgs/JointTrajectory trajectory  # Waypoints from time zero, joined by quintics. No points is no motion.
string stop_reason                          # Empty unless the run ends after this motion.
string stop_detail                          # The same for a person.
