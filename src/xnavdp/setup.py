"""The colcon build. pip uses the pyproject.toml at the repository's root."""

from pathlib import Path

from setuptools import find_packages, setup

NODES = ("simulator", "perception", "planner", "tracker", "driver", "recorder", "viewer")

setup(
    name="xnavdp",
    version="0.4.0",
    packages=find_packages(include=["xnavdp*"]),
    package_data={
        "xnavdp": [
            "bags/*.html",
            "config/*.*",
            "config/robots/*.yaml",
            "policy/shipped/*",
            "policy/full/*.tsv",
            "policy/full/*.npz",
        ]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/xnavdp"]),
        ("share/xnavdp", ["package.xml"]),
        ("share/xnavdp/launch", [str(path) for path in Path("launch").glob("*.launch.py")]),
    ],
    entry_points={
        "console_scripts": [
            "xnavdp = xnavdp.cli:main",
            *(f"{node} = xnavdp.ros.nodes.{node}:main" for node in NODES),
        ],
        "xnavdp.simulators": ["builtin = xnavdp.sim.builtin:BuiltinSimulator"],
    },
    zip_safe=False,
)
