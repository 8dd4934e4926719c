<?xml version="1.0"?>
<!-- A box on two sliding legs with long feet. All of its numbers are made up. -->
<robot name="hopper">
  <material name="orange"><color rgba="0.9 0.5 0.1 1"/></material>
  <link name="torso">
    <inertial><mass value="2"/><inertia ixx="0.0083" iyy="0.0083" izz="0.0133" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="0.2 0.2 0.1"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="left_leg" type="prismatic">
    <parent link="torso"/>
    <child link="left_foot"/>
    <origin xyz="0 0.08 -0.2"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.05" upper="0.1" effort="200" velocity="2"/>
    <dynamics damping="5" friction="0.5"/>
  </joint>
  <link name="left_foot">
    <inertial><mass value="0.2"/><inertia ixx="4e-5" iyy="8e-4" izz="8e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.02" length="0.24"/></geometry></visual>
    <collision>
      <origin rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.02" length="0.24"/></geometry>
    </collision>
  </link>

  <joint name="right_leg" type="prismatic">
    <parent link="torso"/>
    <child link="right_foot"/>
    <origin xyz="0 -0.08 -0.2"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.05" upper="0.1" effort="200" velocity="2"/>
    <dynamics damping="5" friction="0.5"/>
  </joint>
  <link name="right_foot">
    <inertial><mass value="0.2"/><inertia ixx="4e-5" iyy="8e-4" izz="8e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.02" length="0.24"/></geometry></visual>
    <collision>
      <origin rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.02" length="0.24"/></geometry>
    </collision>
  </link>
</robot>
