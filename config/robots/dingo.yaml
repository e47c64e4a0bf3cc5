# Clearpath Dingo-D with a depth camera on a mast. docs/robots.md explains each field.
version: 1
name: dingo
driver: dingo
embodiment: wheeled
footprint: {length: 0.551, width: 0.517, pivot: 0.099}
height: 0.68 # to the top of the mast
base_height: 0.014
limits:
  speed: 1.3
  reverse_speed: 0.25
  turn_rate: 1.0 # the base allows 4; a camera blurs long before that
  acceleration: 1.0
  turn_acceleration: 2.0
lag: 0.1 # assumed
dead_band: {speed: 0.01, turn_rate: 0.02} # assumed
camera: # the X-NavDP paper's mount
  position: [0.286, 0.0, 0.625]
  tilt_deg: 10
  fov_deg: 89
odometry_drift: 0.003
topics:
  color: sensors/camera_0/color/image
  depth: sensors/camera_0/depth/image
  camera_info: sensors/camera_0/depth/camera_info
  odom: platform/odom/filtered
  cmd_vel: cmd_vel
  estop: platform/emergency_stop
