# Unitree Go2 with an added depth camera. docs/robots.md explains each field.
# Lag, dead band and sway are those of an open walking policy in MuJoCo, not of Unitree's firmware.
version: 1
name: go2
driver: unitree
embodiment: quadruped
footprint: {length: 0.70, width: 0.31}
height: 0.55 # to the top of the camera
base_height: 0.32
limits:
  speed: 1.0
  reverse_speed: 0.25
  turn_rate: 1.0
  acceleration: 1.5
  turn_acceleration: 3.0
lag: 0.16
dead_band: {speed: 0.1, turn_rate: 0.05}
camera: # the X-NavDP paper's mount
  position: [0.32, 0.0, 0.20]
  tilt_deg: 10
  fov_deg: 89
sway: {frequency: 2.9, roll_deg: 1.1, pitch_deg: 1.1, yaw_deg: 0.8, bob: 0.014}
odometry_drift: 0.004
unitree:
  model: go2
  state_topic: /sportmodestate
  standing: [0, 1, 3] # idle, balancing, walking
