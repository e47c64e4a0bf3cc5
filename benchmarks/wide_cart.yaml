# A body outside the training range: wider (0.80 m against at most 0.75), slower to respond (0.45 s
# against at most 0.4), and with its camera behind its centre.
name: wide_cart
driver: cmd_vel
footprint: {length: 0.60, width: 0.80}
height: 1.05
limits: {speed: 0.8, reverse_speed: 0.2, turn_rate: 0.8, acceleration: 0.6, turn_acceleration: 1.5}
lag: 0.45
camera: {position: [-0.1, 0.0, 1.0], tilt_deg: 28, fov_deg: 72, aspect: 1.333}
