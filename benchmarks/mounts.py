"""Clean success of the Dingo with its camera moved about, in the same scenes for each mount."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from xnavdp.evaluation.evaluate import Evaluation, evaluate
from xnavdp.robots.description import load_robot
from xnavdp.settings import PlannerSettings

# Height above the floor, downward tilt, horizontal field of view, aspect, and the robot's height.
MOUNTS = [
    (0.25, 0, 87, 16 / 9, 0.68),
    (0.25, 20, 69, 16 / 9, 0.68),  # blind to most of the robot's height, so start-up refuses it
    (0.25, 20, 69, 16 / 9, 0.29),
    (0.45, 5, 58, 4 / 3, 0.68),
    (0.45, 30, 110, 16 / 9, 0.68),
    (0.9, 15, 87, 16 / 9, 0.94),
    (0.9, 35, 69, 16 / 9, 0.94),
    (1.3, 25, 58, 4 / 3, 1.34),
    (1.3, 50, 110, 16 / 9, 1.34),
]
FIGURES = ("episodes", "success_rate", "clean_success_rate", "contact_rate", "spl", "intervals_95")


def robot_file(
    folder: Path, height: float, tilt: float, fov: float, aspect: float, top: float
) -> str:
    robot = load_robot("dingo").model_dump(mode="json")
    robot["height"] = top
    robot["camera"] |= {"tilt_deg": tilt, "fov_deg": fov, "aspect": aspect}
    robot["camera"]["position"][2] = height - robot["base_height"]
    path = folder / f"{height}-{tilt}-{fov}-{top}.yaml"
    path.write_text(yaml.safe_dump(robot))
    return str(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        for mount in (None, *MOUNTS):
            robot = robot_file(Path(folder), *mount) if mount else "dingo"
            report = evaluate(
                Evaluation(
                    robot=robot, episodes=options.episodes, planner=PlannerSettings(any_mount=True)
                )
            )
            figures = {name: report[name] for name in FIGURES}
            print(json.dumps({"mount": mount or "default", **figures}), flush=True)
