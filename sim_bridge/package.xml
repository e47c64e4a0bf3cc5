<?xml version="1.0"?>
<package format="3">
  <name>xnavdp_sim_bridge</name>
  <version>0.4.0</version>
  <description>A batched simulator behind ROS topics, and the trainer that learns from it</description>
  <maintainer email="maintainers@xnavdp.invalid">The xnavdp project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>launch</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>xnavdp</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
