# An example for `params:=`: weigh a payload to 20 g on an arm whose links are known.
# All nodes share these parameters; docs/ros.md lists them. Limits and priors belong in a robot's profile.
/**:
  ros__parameters:
    fix: ["*_link*"]
    tolerances: ["payload.mass=0.02"]
    seconds: 30.0
