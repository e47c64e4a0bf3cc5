# Clearpath Jackal, as in the BARN challenge, with a depth camera in place of its lidar.
version: 1
name: jackal
driver: cmd_vel
footprint: {length: 0.508, width: 0.43}
height: 0.45
limits: {speed: 2.0, reverse_speed: 0.5, turn_rate: 2.0, acceleration: 2.5, turn_acceleration: 6.0}
lag: 0.05
camera: {position: [0.0, 0.0, 0.42], tilt_deg: 25, fov_deg: 110}
