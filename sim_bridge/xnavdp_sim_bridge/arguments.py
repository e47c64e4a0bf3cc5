"""The launch arguments of `train.launch.py`. An empty value takes the default that is described."""

ARGUMENTS = {
    "out": "A new folder for the run; it then works as a policy (runs/train)",
    "policy": "To start from: compact (default), compact-imitation, or a path",
    "scene": "generated (default), a map_server YAML file, or the authors' scene root",
    "minutes": "How long to train; with resume, how much longer",
    "rounds": "The same, in plans per robot (default: as xnavdp train)",
    "seed": "Picks the scenes and the noise (0)",
    "preset": "default, or paper for the authors' constants",
    "settings": "A YAML file of constants that replace the preset's",
    "resume": "true continues the run in out, as it was set up",
    "backend": "The simulator behind the bridge: builtin (default), mujoco or isaac",
    "locomotion": "For mujoco and isaac: the folder of walking policies",
    "namespace": "Default: training",
}
