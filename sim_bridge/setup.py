"""The colcon build. pip uses the pyproject.toml at the repository's root."""

from setuptools import find_packages, setup

NAME = "xnavdp_sim_bridge"
NODES = ("bridge", "isaac_bridge", "trainer")

setup(
    name=NAME,
    version="0.4.0",
    packages=find_packages(include=[f"{NAME}*"]),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", ["launch/train.launch.py"]),
    ],
    entry_points={
        "console_scripts": [f"{node} = {NAME}.nodes.{node}:main" for node in NODES],
        "xnavdp.graphs": [f"train = {NAME}.graph:describe"],
        "xnavdp.simulators": [
            f"mujoco = {NAME}.physics.simulator:MujocoSimulator",
            f"isaac = {NAME}.isaac.process:IsaacProcess",
        ],
    },
    zip_safe=False,
)
