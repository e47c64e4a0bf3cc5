# For your own Isaac Sim stage, with the defaults of NVIDIA's ROS 2 bridge. See docs/isaac.md.
#   ros2 launch xnavdp dingo.launch.py backend:=real params_file:=config/isaac_sim.yaml
/**:
  ros__parameters:
    use_sim_time: true
    driver: cmd_vel # whatever the robot; the stage has no e-stop and no Unitree API
    stamped: false
    color: rgb
    depth: depth
    camera_info: camera_info
    odom: odom
    cmd_vel: cmd_vel
