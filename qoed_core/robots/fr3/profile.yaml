# Franka Research 3. Its gains, torque limits and hand are the Panda's. The joint limits are the box that Franka suggests
# (frankaemika/docs), inside which the speed limit does not shrink near the joints' ends.
base: panda
name: fr3
model: model.xml

limits:
  # Joint 6 is held above 1 rad for the same reason as the Panda's.
  lower: [-2.3093, -1.5133, -2.4937, -2.7478, -2.48, 1.0, -2.6895]
  upper: [2.3093, 1.5133, 2.4937, -0.4461, 2.48, 4.2094, 2.6895]
  velocity: [2, 1, 1.5, 1.25, 3, 1.5, 3]
  acceleration: [10, 10, 10, 10, 10, 10, 10]
  jerk: [5000, 5000, 5000, 5000, 5000, 5000, 5000]
cartesian_limits:
  translation: [3.0, 9, 4500]
  rotation: [2.5, 17, 8500]

# The official franka_ros2, on Humble or Jazzy.
driver: {controller: fr3_arm_controller, set_load: service_server/set_load, freezes: false}
