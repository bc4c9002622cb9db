# An example of what a live run needs. Copy it, and put in the measurements of your own cell, in m and kg.
base: panda  # or fr3

# In the base's frame. The whole arm and its payload stay inside.
workspace: {low: [-0.4, -0.5, 0], high: [0.75, 0.5, 1.1]}
table_height: 0

# Everything beyond the flange, the hand included, in the flange's frame.
payload:
  mass_range: [0.7, 1.6]
  box: {low: [-0.06, -0.11, 0], high: [0.06, 0.11, 0.18], yaw: -0.785398}
  declared_mass: 0.73  # the end effector in Desk, and any load that was set
