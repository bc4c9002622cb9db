# An example of what a live run needs. Copy it, and put in the measurements of your own robot and yard, in m and kg.
base: jackal

# Motor feedback needs clearpath_platform_msgs, which the robot's own computer has.
sensors: {external_pose: false, motor_feedback: false, scanner: true}

driving:
  # The whole robot stays inside. It is in the external pose's frame or, without one, from where each run starts.
  geofence: {x: [-3, 5], y: [-3, 3]}
  # The most that all you have added weighs, and a box that holds it: from the ground, midway between the wheels.
  payload: {mass: 5, low: [-0.2, -0.15, 0.25], high: [0.2, 0.15, 0.45]}
  scanner: {x: 0.12, y: 0, yaw: 0}
