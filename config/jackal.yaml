# An example for `params:=`: drive a tour of three waypoints, and learn on the way.
# All nodes share these parameters; docs/ros.md lists them. The geofence and the limits belong in a robot's profile.
/**:
  ros__parameters:
    waypoints: ["2 0", "2 1.5", "0 0"]
    seconds: 90.0
