# Every tunable parameter, at its default. Copy it, edit it, and pass it as params_file:=FILE.
/**:
  ros__parameters:
    max_speed: 0.5
    any_mount: false
    driver: "" # the robot file's
    # color, depth, camera_info, odom, cmd_vel and estop may name topics here, as in isaac_sim.yaml.
/**/perception:
  ros__parameters:
    max_rate: 15.0
/**/planner:
  ros__parameters:
    policy: compact
    rate: 5.0
    candidates: 0 # the policy's own number
    rtc: true
    route: true
    goal_tolerance: 0.25
    heading_tolerance: 0.25
    max_goal_distance: 500.0
    patience: 120.0
    explore_time: 300.0
    nav2: true
    # For the authors' checkpoints:
    precision: auto
    conventions: auto
/**/tracker:
  ros__parameters:
    rate: 25.0
    max_plan_age: 3.0 # leave it out for the authors' checkpoints, which get 8.0
    guard: true
    creep_speed: 0.2
    max_creep: 2.0
/**/driver:
  ros__parameters:
    watchdog: 0.25
    estop_timeout: 3.0
/**/simulator:
  ros__parameters:
    locomotion: ""
    scene: demo
    seed: 0
    image_width: 320
    camera_rate: 10.0
/**/recorder:
  ros__parameters:
    record: ""
    frame_rate: 5.0 # leave it out to follow the planner's rate
/**/viewer:
  ros__parameters:
    port: 8080
