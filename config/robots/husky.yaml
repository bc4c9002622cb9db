# Clearpath Husky (A200), from its data sheet. For another skid-steer robot, change the name and these four sizes.
kind: skid-steer
name: husky
wheel_radius: 0.165
track: 0.55
wheelbase: 0.512
mass: 50
