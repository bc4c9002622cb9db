# Where the gateway's present or latest run stands.

uint8 IDLE=0       # No run has been asked for.
uint8 PREPARING=1  # Waiting for the driver and the other nodes.
uint8 EXPLORING=2
uint8 STOPPING=3   # Braking, or making the last motion.
uint8 WRITING=4    # At rest. `last_sample` is final, and the results are being written.
uint8 FINISHED=5

uint8 phase
string run_id

string objective        # The goal, with its defaults filled in.
float64 seconds         # s of robot time.
Tolerance[] tolerances
uint32 seed
geometry_msgs/Point[] waypoints  # A goal_pose replaces them.
bool watch

float64 last_sample                     # s, the last sent out as Observations. Minus infinity before the first.
uint32 motions                          # How many have begun.
builtin_interfaces/Time received_until  # On the driver's clock: the newest sample that the gateway has.
float64 backlog                         # s of Observations that the slowest node has still to deal with.
float64 policy_backlog                  # s, the same for the policy alone.
string[] lost                           # The nodes that have failed or fallen silent.

string stop_reason  # Empty until it is known.
string stop_detail  # The same for a person.
string run_folder   # Absolute, on the recorder's computer. Empty until the results are written.
