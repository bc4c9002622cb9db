<!--
  Franka Emika Panda.

  Frames, joint ranges and inertials are the figures in frankaemika/franka_ros (Apache-2.0). Its link inertials were
  identified by Gaz, Cognetti, Oliva, Robuffo Giordano and De Luca (IEEE RA-L, 2019).
  MuJoCo normalises quaternions, so "1 1 0 0" is an exact quarter turn about x.
  The body "payload" has the flange's frame and the Franka Hand's load as the arm reports it (F_x_Cee, I_ee).
  The capsules enclose the collision meshes of that repository. The one on link0 reaches below the mounting surface.
-->
<mujoco model="panda">
  <compiler angle="radian"/>

  <worldbody>
    <body name="panda_link0">
      <inertial mass="0.629769" pos="-0.041018 -0.00014 0.049974"
        fullinertia="0.00315 0.00388 0.004285 8.2904e-07 0.00015 8.2299e-06"/>
      <geom name="panda_link0_shape1" type="capsule" size="0.1065" fromto="-0.055 0 0.017 -0.007 0 0.054"/>
      <body name="panda_link1" pos="0 0 0.333">
        <joint name="panda_joint1" axis="0 0 1" range="-2.8973 2.8973"/>
        <inertial mass="4.970684" pos="0.003875 0.002081 -0.04762"
          fullinertia="0.70337 0.70661 0.009117 -0.000139 0.006772 0.019169"/>
        <geom name="panda_link1_shape1" type="capsule" size="0.077" fromto="0 0 -0.14 0 -0.053 0.001"/>
        <body name="panda_link2" quat="1 -1 0 0">
          <joint name="panda_joint2" axis="0 0 1" range="-1.7628 1.7628"/>
          <inertial mass="0.646926" pos="-0.003141 -0.02872 0.003495"
            fullinertia="0.007962 0.02811 0.025995 -0.003925 0.010254 0.000704"/>
          <geom name="panda_link2_shape1" type="capsule" size="0.077" fromto="0 -0.141 0 0 0 0.053"/>
          <body name="panda_link3" pos="0 -0.316 0" quat="1 1 0 0">
            <joint name="panda_joint3" axis="0 0 1" range="-2.8973 2.8973"/>
            <inertial mass="3.228604" pos="0.027518 0.039252 -0.066502"
              fullinertia="0.037242 0.036155 0.01083 -0.004761 -0.011396 -0.012805"/>
            <geom name="panda_link3_shape1" type="capsule" size="0.07" fromto="0.001 0 -0.081 0.083 0.043 0"/>
            <body name="panda_link4" pos="0.0825 0 0" quat="1 1 0 0">
              <joint name="panda_joint4" axis="0 0 1" range="-3.0718 -0.0698"/>
              <inertial mass="3.587895" pos="-0.05317 0.104419 0.027454"
                fullinertia="0.025853 0.019552 0.028323 0.007796 -0.001332 0.008641"/>
              <geom name="panda_link4_shape1" type="capsule" size="0.07" fromto="-0.081 0.084 0.001 0 0 0.042"/>
              <body name="panda_link5" pos="-0.0825 0.384 0" quat="1 -1 0 0">
                <joint name="panda_joint5" axis="0 0 1" range="-2.8973 2.8973"/>
                <inertial mass="1.225946" pos="-0.011953 0.041065 -0.038437"
                  fullinertia="0.035549 0.029474 0.008627 -0.002117 -0.004037 0.000229"/>
                <geom name="panda_link5_shape1" type="capsule" size="0.057" fromto="0 0.08 0 0 0.029 -0.214"/>
                <geom name="panda_link5_shape2" type="capsule" size="0.059" fromto="-0.002 0.036 -0.006 0 0 -0.241"/>
                <body name="panda_link6" quat="1 1 0 0">
                  <joint name="panda_joint6" axis="0 0 1" range="-0.0175 3.7525"/>
                  <inertial mass="1.666555" pos="0.060149 -0.014117 -0.010517"
                    fullinertia="0.001964 0.004354 0.005433 0.000109 -0.001158 0.000341"/>
                  <geom name="panda_link6_shape1" type="capsule" size="0.0565" fromto="0.081 0.031 0 0.014 0.004 0.009"/>
                  <geom name="panda_link6_shape2" type="capsule" size="0.054" fromto="0.088 -0.022 0 -0.001 0 0.008"/>
                  <body name="panda_link7" pos="0.088 0 0" quat="1 1 0 0">
                    <joint name="panda_joint7" axis="0 0 1" range="-2.8973 2.8973"/>
                    <inertial mass="0.735522" pos="0.010517 -0.004252 0.061597"
                      fullinertia="0.012516 0.010027 0.004815 -0.000428 -0.001196 -0.000741"/>
                    <geom name="panda_link7_shape1" type="capsule" size="0.05" fromto="-0.005 -0.005 0.073 0.033 0.033 0.082"/>
                    <body name="payload" pos="0 0 0.107">
                      <inertial mass="0.73" pos="-0.01 0 0.03" fullinertia="0.001 0.0025 0.0017 0 0 0"/>
                      <site name="flange"/>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <contact>
    <!-- Parent and child. -->
    <exclude body1="panda_link0" body2="panda_link1"/>
    <exclude body1="panda_link1" body2="panda_link2"/>
    <exclude body1="panda_link2" body2="panda_link3"/>
    <exclude body1="panda_link3" body2="panda_link4"/>
    <exclude body1="panda_link4" body2="panda_link5"/>
    <exclude body1="panda_link5" body2="panda_link6"/>
    <exclude body1="panda_link6" body2="panda_link7"/>
    <exclude body1="panda_link7" body2="payload"/>
    <!-- Franka's meshes cannot meet inside the joint ranges. -->
    <exclude body1="panda_link0" body2="panda_link2"/>
    <exclude body1="panda_link0" body2="panda_link3"/>
    <exclude body1="panda_link0" body2="panda_link4"/>
    <exclude body1="panda_link1" body2="panda_link3"/>
    <exclude body1="panda_link1" body2="panda_link4"/>
    <exclude body1="panda_link2" body2="panda_link4"/>
    <exclude body1="panda_link3" body2="panda_link5"/>
    <exclude body1="panda_link3" body2="panda_link6"/>
    <exclude body1="panda_link3" body2="panda_link7"/>
    <exclude body1="panda_link4" body2="panda_link6"/>
    <exclude body1="panda_link4" body2="panda_link7"/>
    <exclude body1="panda_link6" body2="payload"/>
    <!-- These are never much over 2 cm apart, so their capsules overlap. The meshes meet only where joint 6 is under
         0.7 rad: whatever plans a motion must keep joint 6 above 1 rad. -->
    <exclude body1="panda_link5" body2="panda_link7"/>
  </contact>
</mujoco>
