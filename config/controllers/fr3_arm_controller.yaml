# The trajectory controller that `load_controller:=true` loads. Its gains are Franka's, and must match the profile's.
# The controller holds its position if a joint strays from the reference by more than `trajectory`, in rad.
/**:
  fr3_arm_controller:
    ros__parameters:
      type: joint_trajectory_controller/JointTrajectoryController
      joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
      command_interfaces: [effort]
      state_interfaces: [position, velocity]
      allow_nonzero_velocity_at_trajectory_end: false
      gains:
        fr3_joint1: {p: 600.0, d: 30.0, i: 0.0, ff_velocity_scale: 0.0}
        fr3_joint2: {p: 600.0, d: 30.0, i: 0.0, ff_velocity_scale: 0.0}
        fr3_joint3: {p: 600.0, d: 30.0, i: 0.0, ff_velocity_scale: 0.0}
        fr3_joint4: {p: 600.0, d: 30.0, i: 0.0, ff_velocity_scale: 0.0}
        fr3_joint5: {p: 250.0, d: 10.0, i: 0.0, ff_velocity_scale: 0.0}
        fr3_joint6: {p: 150.0, d: 10.0, i: 0.0, ff_velocity_scale: 0.0}
        fr3_joint7: {p: 50.0, d: 5.0, i: 0.0, ff_velocity_scale: 0.0}
      constraints:
        fr3_joint1: {trajectory: 0.15}
        fr3_joint2: {trajectory: 0.15}
        fr3_joint3: {trajectory: 0.15}
        fr3_joint4: {trajectory: 0.15}
        fr3_joint5: {trajectory: 0.15}
        fr3_joint6: {trajectory: 0.15}
        fr3_joint7: {trajectory: 0.15}
