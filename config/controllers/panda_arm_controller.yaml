# The trajectory controller that `load_controller:=true` loads. Its gains are Franka's, and must match the profile's.
# The controller holds its position if a joint strays from the reference by more than `trajectory`, in rad.
/**:
  panda_arm_controller:
    ros__parameters:
      type: joint_trajectory_controller/JointTrajectoryController
      joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
      command_interfaces: [effort]
      state_interfaces: [position, velocity]
      allow_nonzero_velocity_at_trajectory_end: false
      gains:
        panda_joint1: {p: 600.0, d: 30.0, i: 0.0, ff_velocity_scale: 0.0}
        panda_joint2: {p: 600.0, d: 30.0, i: 0.0, ff_velocity_scale: 0.0}
        panda_joint3: {p: 600.0, d: 30.0, i: 0.0, ff_velocity_scale: 0.0}
        panda_joint4: {p: 600.0, d: 30.0, i: 0.0, ff_velocity_scale: 0.0}
        panda_joint5: {p: 250.0, d: 10.0, i: 0.0, ff_velocity_scale: 0.0}
        panda_joint6: {p: 150.0, d: 10.0, i: 0.0, ff_velocity_scale: 0.0}
        panda_joint7: {p: 50.0, d: 5.0, i: 0.0, ff_velocity_scale: 0.0}
      constraints:
        panda_joint1: {trajectory: 0.15}
        panda_joint2: {trajectory: 0.15}
        panda_joint3: {trajectory: 0.15}
        panda_joint4: {trajectory: 0.15}
        panda_joint5: {trajectory: 0.15}
        panda_joint6: {trajectory: 0.15}
        panda_joint7: {trajectory: 0.15}
