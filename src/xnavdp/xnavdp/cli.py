"""The `xnavdp` command line."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from xnavdp import commands
from xnavdp.bench import PARTS
from xnavdp.errors import REFUSED, Refusal, missing_library
from xnavdp.ros.arguments import ARGUMENTS

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Our matrices are small, and OpenBLAS's idle threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        options = _parser().parse_args(argv)
        return options.command(options)
    except Refusal as refusal:
        print(f"xnavdp: {refusal}", file=sys.stderr)
        return REFUSED
    except ImportError as error:
        print(f"xnavdp: {missing_library(error)}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("xnavdp", description="Mapless navigation for ROS 2.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, function: Callable[[argparse.Namespace], int], epilog: str = ""
    ) -> Callable[..., Any]:
        added = subparsers.add_parser(
            name,
            help=function.__doc__,
            description=function.__doc__,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        added.set_defaults(command=function)
        return added.add_argument

    robots = "dingo, go2, g1 or a robot file"
    policies = "compact (default), compact-imitation, a path, or hf://OWNER/REPOSITORY/FILE"
    option = command("demo", commands.run_demo)
    option("--robot", default="dingo", help=f"{robots} (dingo)")
    option("--headless", action="store_true", help="drive to one goal and draw the run")
    option("--out", type=Path, default=Path("runs/demo"), help="for the picture (runs/demo)")

    option = command(
        "up", commands.run_up, "\n".join(f"  {name:13}{text}" for name, text in ARGUMENTS.items())
    )
    option("robot", help=f"{robots}; or train, which takes the options of `xnavdp train`")
    option("arguments", nargs="*", metavar="name:=value", help="see the list below")
    option("--dry-run", action="store_true", help="print the graph as JSON and start nothing")

    option = command("doctor", commands.run_doctor)
    option("robot", help=robots)
    option(
        "arguments", nargs="*", metavar="name:=value", help="as for `xnavdp up`; backend is real"
    )

    option = command("eval", commands.run_evaluate)
    option("--robot", default="dingo", help=f"{robots} (dingo)")
    scenes = "generated (default), maps' YAML files, or the authors' scene root"
    option("--scene", nargs="+", default=["generated"], help=scenes)
    option("--episodes", help="how many (300), or a start-goal file (.npy or CSV)")
    option("--seed", default="0", help="picks the scenes, starts, goals and noise (0)")
    option("--json", type=Path, help="write the full report here, and draw each failure beside it")
    option("--policy", default="compact", help=policies)
    _backend_options(option)
    option("--preset", help="default, or paper for the authors' cameras, tracker and scoring")
    option("--no-route", action="store_true", help="switch route memory off")
    option("--no-guard", action="store_true", help="switch the guard off")
    option("--any-mount", action="store_true", help="accept a camera the policy is not made for")
    _full_options(option)

    option = command("report", commands.run_report)
    _bag_options(option)
    option("--json", type=Path, help="write the full report here")
    option("--csv", type=Path, help="write a row for each goal here")
    option("--html", type=Path, help="write one self-contained page with plots here")

    option = command("replay", commands.run_replay)
    _bag_options(option)
    option("--out", type=Path, required=True, help="a new video file, such as replay.mp4")
    option("--policy", help=policies)
    option("--depth", help="the depth topic, if there are several")
    option("--color", help="the colour topic, if there are several")
    option("--any-mount", action="store_true", help="accept a camera the policy is not made for")

    option = command("pretrain", commands.run_pretrain)
    option("--out", type=Path, required=True, help="a new folder; it then works as a --policy")
    option("--scenes", help="to collect 250 states from each (1600)")
    option("--steps", help="of gradient descent (30000)")
    option("--seed", help="(0)")
    option("--resume", action="store_true", help="continue the run in --out, as it was set up")

    option = command("train", commands.run_train)
    option("--out", type=Path, required=True, help="a new folder; it then works as a --policy")
    option("--policy", help=f"to start from: {policies}")
    option("--scene", help="generated (default), a map's YAML file, or the authors' scene root")
    option("--minutes", help="how long to train; with --resume, how much longer")
    option("--rounds", help="the same, in plans per robot (480, unless --minutes is given)")
    option("--seed", help="(0)")
    option("--preset", help="default, or paper for the authors' constants")
    option("--settings", type=Path, help="a YAML file of constants that replace the preset's")
    _backend_options(option)
    option("--resume", action="store_true", help="continue the run in --out, as it was set up")

    option = command("export", commands.run_export)
    option("--policy", required=True, help="a run that began from one of the authors' checkpoints")
    option("--out", type=Path, required=True, help="a new file")

    option = command("serve", commands.run_serve)
    option("--policy", help=policies)
    option("--robot", help=f"{robots} (dingo)")
    option("--port", help="on 127.0.0.1; 0 takes any free one (8888)")
    option("--seed", help="(0)")
    option("--real", action="store_true", help="a legged robot's history as on hardware")
    _full_options(option)

    option = command("bench", commands.run_bench)
    option("--json", type=Path, help="write the table here")
    option("--only", nargs="+", choices=PARTS, default=PARTS, help="time only these parts")
    option("--only-full", dest="only", action="store_const", const=["full"], help="--only full")
    return parser


def _bag_options(option: Callable[..., Any]) -> None:
    option("bag", type=Path, help="a rosbag2 folder, or one of its files")
    option("--namespace", help="whose goals, if the bag has several robots")
    option("--odom", help="the odometry topic, if there are several")
    option("--robot", help="dingo, go2, g1 or a robot file (the bag's own, or dingo)")


def _backend_options(option: Callable[..., Any]) -> None:
    option("--backend", default="builtin", help="the simulator: builtin (default), mujoco or isaac")
    option("--locomotion", default="", help="for mujoco and isaac: the folder of walking policies")


def _full_options(option: Callable[..., Any]) -> None:
    option("--precision", help="of the authors' network: auto (default) or exact")
    option("--conventions", help="of the authors' network: auto (default), deployment or training")
