# Unitree G1 with its stock head camera. docs/robots.md explains each field.
# Lag and sway are those of an open walking policy in MuJoCo, not of Unitree's firmware.
version: 1
name: g1
driver: unitree
embodiment: humanoid
footprint: {length: 0.35, width: 0.50} # 0.20 x 0.45 standing, plus stride and side sway
height: 1.32
base_height: 0.78
limits:
  speed: 1.0
  reverse_speed: 0.25
  turn_rate: 0.9
  acceleration: 1.0
  turn_acceleration: 2.5
lag: 0.31
dead_band: {speed: 0.05, turn_rate: 0.05} # assumed
camera:
  position: [0.054, 0.018, 0.474]
  tilt_deg: 47.6
  fov_deg: 87
sway: {frequency: 1.25, roll_deg: 3.6, pitch_deg: 0.6, yaw_deg: 3.8, bob: 0.006}
odometry_drift: 0.004
unitree:
  model: g1
  service: sport # loco before June 2025
  state_topic: /odommodestate
  standing: [200, 500, 501, 801, 802] # the states in which it walks or runs
