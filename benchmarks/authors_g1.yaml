# The G1 of the authors' Isaac benchmark, whose added head holds the camera almost level.
# The camera's position is estimated: they give it relative to that head.
name: authors_g1
embodiment: humanoid
footprint: {length: 0.35, width: 0.50}
height: 1.32
base_height: 0.74
limits: {speed: 0.5, reverse_speed: 0.25, turn_rate: 0.5, acceleration: 1.0, turn_acceleration: 2.5}
lag: 0.31
camera: {position: [0.1, 0.0, 0.51], tilt_deg: 7.5, fov_deg: 89}
