# Franka Emika Panda. Limits are from Franka's "Robot and interface specifications" (frankaemika/docs), gains from
# panda_ros_controllers.yaml and reflex thresholds from robot.cpp of LCAS/franka_arm_ros2.
kind: arm
name: panda
model: model.xml
start: [0, -0.785398, 0, -2.356194, 0, 1.570796, 0.785398]

payload:
  # Room for the Franka Hand, which sits 45 degrees round, and for what it holds.
  box: {low: [-0.06, -0.11, 0], high: [0.06, 0.11, 0.18], yaw: -0.785398}
  declared_mass: 0.73
  declared_com: [-0.01, 0, 0.03]
workspace: {low: [-0.7, -0.85, 0], high: [0.9, 0.85, 1.35]}
table_height: 0

limits:
  # Joint 6 reaches -0.0175, but links 5 and 7 can meet under 0.7 and the model's capsules cannot judge that pair.
  lower: [-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, 1.0, -2.8973]
  upper: [2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973]
  velocity: [2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61]
  acceleration: [15, 7.5, 10, 12.5, 15, 20, 20]
  jerk: [7500, 3750, 5000, 6250, 7500, 10000, 10000]
  torque: [87, 87, 87, 87, 12, 12, 12]
cartesian_limits:
  translation: [1.7, 13, 6500]
  rotation: [2.5, 25, 12500]
reflexes: {joint_torque: [20, 20, 18, 18, 16, 14, 12], force: 20, moment: 25}

controller:
  stiffness: [600, 600, 600, 600, 250, 150, 50]
  damping: [30, 30, 30, 30, 10, 10, 5]
  # An estimate: Franka publishes none for the Panda. It shapes the tracking error, not the measured torque.
  rotor_inertia: [0.3, 0.3, 0.3, 0.3, 0.1, 0.1, 0.1]

# The Humble forks: LCAS/franka_arm_ros2, tenfoldpaper/multipanda_ros2 and mcbed/franka_ros2.
driver: {controller: panda_arm_controller, set_load: param_service_server/set_load, freezes: true}

# What a full fit leaves on the log of Gaz et al. (IEEE RA-L, 2019), in N m.
noise: [0.35, 0.4, 0.3, 0.25, 0.1, 0.1, 0.06]
estimator:
  causes:
    payload: ["payload.*"]
