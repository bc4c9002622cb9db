# Clearpath Jackal (J100). Sizes and masses are from clearpath_platform_description, and the limits from
# clearpath_control (clearpathrobotics/clearpath_common). Clearpath publishes no motor constants or speed loop gains:
# those priors scale from the robot's size.
kind: skid-steer
name: jackal
wheel_radius: 0.098
track: 0.37559
wheelbase: 0.262
mass: 18.43
voltage: 25.6

sensors: {external_pose: true, motor_feedback: true, scanner: true}

# Its joint states come at 50 Hz with no filter, and hard ground has no drag. On sand or snow, free `ground.drag`.
fix: [encoders.delay, ground.drag]

priors:
  chassis.com_x: {value: 0.012}
  chassis.com_y: {value: 0.002}
  # The driver reports the drive's own input, so little lies between the command and the speed loop.
  command.*_gain: {std: 0.01}
  command.delay: {value: 0.02, std: 0.01}
  command.lag: {value: 0.04, std: 0.015}
  command.speed_limit: {value: 20.4, std: 1}
  command.turn_limit: {value: 11.5, std: 0.6}
  command.acceleration_limit: {value: 204, std: 20}

# Well under the driver's own limits of 2 m/s and 4 rad/s. The scanner is on the front of the top plate.
driving:
  speed: 1.2
  yaw_rate: 2.5
  geofence: {x: [-8, 8], y: [-8, 8]}
  scanner: {x: 0.12}
  separation_multiplier: 1.5
