<!--
  Franka Research 3.

  Frames, joint ranges and inertials are the figures in frankarobotics/franka_description 1.0.1 (Apache-2.0).
  MuJoCo normalises quaternions, so "1 1 0 0" is an exact quarter turn about x.
  The body "payload" has the flange's frame and the Franka Hand's load as a Panda reports it (F_x_Cee, I_ee).
  The capsules enclose the collision meshes of that repository. The one on link0 reaches below the mounting surface.
-->
<mujoco model="fr3">
  <compiler angle="radian"/>

  <worldbody>
    <body name="fr3_link0">
      <inertial mass="2.3966" pos="-0.0172 0.0004 0.0745"
        fullinertia="0.009 0.0115 0.0085 0 0.002 0"/>
      <geom name="fr3_link0_shape1" type="capsule" size="0.1065" fromto="-0.055 -0.001 0.012 -0.005 0 0.055"/>
      <body name="fr3_link1" pos="0 0 0.333">
        <joint name="fr3_joint1" axis="0 0 1" range="-2.7437 2.7437"/>
        <inertial mass="2.9274653454" pos="4.128e-07 -0.0181251324 -0.038603597"
          fullinertia="0.0239273164851 0.0224821613276 0.00635009825853 1.33179034557e-05 -0.000114047749186 -0.00199503206282"/>
        <geom name="fr3_link1_shape1" type="capsule" size="0.0775" fromto="0 -0.053 0 0.001 0 -0.14"/>
        <body name="fr3_link2" quat="1 -1 0 0">
          <joint name="fr3_joint2" axis="0 0 1" range="-1.7837 1.7837"/>
          <inertial mass="2.9355370338" pos="0.0031828864 -0.0743221644 0.0088146084"
            fullinertia="0.0419389462576 0.0251451488501 0.0617021447289 0.000202573315211 0.00407778422718 -0.00422521580066"/>
          <geom name="fr3_link2_shape1" type="capsule" size="0.077" fromto="0 -0.142 0 0 0.002 0.054"/>
          <body name="fr3_link3" pos="0 -0.316 0" quat="1 1 0 0">
            <joint name="fr3_joint3" axis="0 0 1" range="-2.9007 2.9007"/>
            <inertial mass="2.2449013699" pos="0.0407015686 -0.0048200565 -0.0289730823"
              fullinertia="0.0241014254724 0.0197405326671 0.0190444944822 0.00240469455904 -0.00285626927011 -0.00210421268389"/>
            <geom name="fr3_link3_shape1" type="capsule" size="0.0705" fromto="0.002 0.001 -0.085 0.083 0.042 -0.002"/>
            <body name="fr3_link4" pos="0.0825 0 0" quat="1 1 0 0">
              <joint name="fr3_joint4" axis="0 0 1" range="-3.0421 -0.1518"/>
              <inertial mass="2.6155955791" pos="-0.0459100965 0.063049296 -0.0085187868"
                fullinertia="0.0345299832191 0.028881621933 0.0412547117115 0.0132255226598 0.0101514299848 -0.00097628338707"/>
              <geom name="fr3_link4_shape1" type="capsule" size="0.07" fromto="-0.082 0.084 0.001 0.001 -0.001 0.043"/>
              <body name="fr3_link5" pos="-0.0825 0.384 0" quat="1 -1 0 0">
                <joint name="fr3_joint5" axis="0 0 1" range="-2.8065 2.8065"/>
                <inertial mass="2.3271207594" pos="-0.0016039605 0.0292536262 -0.097296599"
                  fullinertia="0.0516102784637 0.0478772971337 0.0164236255794 -0.00571517338778 -0.00356731676259 0.0106739851085"/>
                <geom name="fr3_link5_shape1" type="capsule" size="0.064" fromto="-0.001 0.004 -0.233 0.004 0.09 -0.056"/>
                <geom name="fr3_link5_shape2" type="capsule" size="0.0525" fromto="-0.001 0.032 -0.001 0 0.097 0.002"/>
                <body name="fr3_link6" quat="1 1 0 0">
                  <joint name="fr3_joint6" axis="0 0 1" range="0.5445 4.5169"/>
                  <inertial mass="1.8170376524" pos="0.0597131221 -0.0410294666 -0.0101692726"
                    fullinertia="0.00541233359438 0.0140583295455 0.0160808179242 0.00619345636029 0.00142192893061 -0.00131407537411"/>
                  <geom name="fr3_link6_shape1" type="capsule" size="0.054" fromto="-0.001 0 0.007 0.081 0.035 -0.002"/>
                  <geom name="fr3_link6_shape2" type="capsule" size="0.057" fromto="0.017 -0.002 0.007 0.089 -0.018 -0.002"/>
                  <body name="fr3_link7" pos="0.088 0 0" quat="1 1 0 0">
                    <joint name="fr3_joint7" axis="0 0 1" range="-3.0159 3.0159"/>
                    <inertial mass="0.6271432862" pos="0.0045225817 0.0086261921 -0.0161633251"
                      fullinertia="0.000210923891501 0.000177185680024 5.99319059966e-05 -2.43329911446e-05 4.56448039378e-05 8.74407022323e-05"/>
                    <geom name="fr3_link7_shape1" type="capsule" size="0.0505" fromto="-0.005 -0.006 0.072 0.033 0.033 0.082"/>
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
    <exclude body1="fr3_link0" body2="fr3_link1"/>
    <exclude body1="fr3_link1" body2="fr3_link2"/>
    <exclude body1="fr3_link2" body2="fr3_link3"/>
    <exclude body1="fr3_link3" body2="fr3_link4"/>
    <exclude body1="fr3_link4" body2="fr3_link5"/>
    <exclude body1="fr3_link5" body2="fr3_link6"/>
    <exclude body1="fr3_link6" body2="fr3_link7"/>
    <exclude body1="fr3_link7" body2="payload"/>
    <!-- Franka's meshes cannot meet inside the joint ranges. -->
    <exclude body1="fr3_link0" body2="fr3_link2"/>
    <exclude body1="fr3_link0" body2="fr3_link3"/>
    <exclude body1="fr3_link0" body2="fr3_link4"/>
    <exclude body1="fr3_link1" body2="fr3_link3"/>
    <exclude body1="fr3_link1" body2="fr3_link4"/>
    <exclude body1="fr3_link2" body2="fr3_link4"/>
    <exclude body1="fr3_link3" body2="fr3_link5"/>
    <exclude body1="fr3_link3" body2="fr3_link6"/>
    <exclude body1="fr3_link3" body2="fr3_link7"/>
    <exclude body1="fr3_link4" body2="fr3_link6"/>
    <exclude body1="fr3_link4" body2="fr3_link7"/>
    <exclude body1="fr3_link6" body2="payload"/>
    <!-- These are never much over 2 cm apart, so their capsules overlap. The meshes meet only where joint 6 is under
         0.7 rad: whatever plans a motion must keep joint 6 above 1 rad. -->
    <exclude body1="fr3_link5" body2="fr3_link7"/>
  </contact>
</mujoco>
