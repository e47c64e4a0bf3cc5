"""The colcon build. pip uses the pyproject.toml at the repository's root."""

from setuptools import find_packages, setup

NAME = "xnavdp_sim_bridge"

setup(
    name=NAME,
    version="0.3.0",
    packages=find_packages(include=[f"{NAME}*"]),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", ["launch/train.launch.py"]),
    ],
    entry_points={
        "console_scripts": [f"{node} = {NAME}.nodes.{node}:main" for node in ("bridge", "trainer")],
        "xnavdp.graphs": [f"train = {NAME}.graph:describe"],
        "xnavdp.simulators": [f"mujoco = {NAME}.physics.simulator:MujocoSimulator"],
    },
    zip_safe=False,
)
