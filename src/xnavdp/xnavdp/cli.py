"""The `xnavdp` command. Each command imports what it needs, so that `--help` is instant."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from xnavdp.errors import REFUSED, Refusal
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
        remedy = "Start it through ./run, or build the workspace as the README says."
        print(f"xnavdp: {sys.executable} lacks a library: {error}. {remedy}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("xnavdp", description="Mapless navigation for ROS 2.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, function: Callable[[argparse.Namespace], int], epilog: str = ""
    ) -> Callable[..., Any]:
        added = commands.add_parser(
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
    option = command("demo", _demo)
    option("--robot", default="dingo", help=f"{robots} (dingo)")
    option("--headless", action="store_true", help="drive to one goal and draw the run")
    option("--out", type=Path, default=Path("runs/demo"), help="for the picture (runs/demo)")

    option = command("up", _up, "\n".join(f"  {name:13}{text}" for name, text in ARGUMENTS.items()))
    option("robot", help=f"{robots}; or train, which takes the options of `xnavdp train`")
    option("arguments", nargs="*", metavar="name:=value", help="see the list below")
    option("--dry-run", action="store_true", help="print the graph as JSON and start nothing")

    option = command("doctor", _doctor)
    option("robot", help=robots)
    option(
        "arguments", nargs="*", metavar="name:=value", help="as for `xnavdp up`; backend is real"
    )

    option = command("eval", _eval)
    option("--robot", default="dingo", help=f"{robots} (dingo)")
    option(
        "--scene", nargs="+", default=["generated"], help="generated (default), or maps' YAML files"
    )
    option("--episodes", default="300", help="how many (300), or a start-goal file (.npy or CSV)")
    option("--seed", default="0", help="picks the scenes, starts, goals and noise (0)")
    option("--json", type=Path, help="write the full report here, and draw each failure beside it")
    option("--policy", default="compact", help=policies)
    _backend_options(option)
    option("--no-route", action="store_true", help="switch route memory off")
    option("--no-guard", action="store_true", help="switch the guard off")
    option("--any-mount", action="store_true", help="accept a camera the policy is not made for")
    _full_options(option)

    option = command("report", _report)
    _bag_options(option)
    option("--json", type=Path, help="write the full report here")
    option("--csv", type=Path, help="write a row for each goal here")
    option("--html", type=Path, help="write one self-contained page with plots here")

    option = command("replay", _replay)
    _bag_options(option)
    option("--out", type=Path, required=True, help="a new video file, such as replay.mp4")
    option("--policy", help=policies)
    option("--depth", help="the depth topic, if there are several")
    option("--color", help="the colour topic, if there are several")
    option("--any-mount", action="store_true", help="accept a camera the policy is not made for")

    option = command("pretrain", _pretrain)
    option("--out", type=Path, required=True, help="a new folder; it then works as a --policy")
    option("--scenes", help="to collect 250 states from each (1600)")
    option("--steps", help="of gradient descent (30000)")
    option("--seed", help="(0)")
    option("--resume", action="store_true", help="continue the run in --out, as it was set up")

    option = command("train", _train)
    option("--out", type=Path, required=True, help="a new folder; it then works as a --policy")
    option("--policy", help=f"to start from: {policies}")
    option("--scene", help="generated (default) or a map's YAML file")
    option("--minutes", help="how long to train; with --resume, how much longer")
    option("--rounds", help="the same, in plans per robot (480, unless --minutes is given)")
    option("--seed", help="(0)")
    option("--preset", help="default, or paper for the authors' constants")
    option("--settings", type=Path, help="a YAML file of constants that replace the preset's")
    _backend_options(option)
    option("--resume", action="store_true", help="continue the run in --out, as it was set up")

    option = command("export", _export)
    option("--policy", required=True, help="a run that began from one of the authors' checkpoints")
    option("--out", type=Path, required=True, help="a new file")

    option = command("serve", _serve)
    option("--policy", help=policies)
    option("--robot", help=f"{robots} (dingo)")
    option("--port", help="on 127.0.0.1; 0 takes any free one (8888)")
    option("--seed", help="(0)")
    option("--real", action="store_true", help="a legged robot's history as on hardware")
    _full_options(option)

    option = command("bench", _bench)
    option("--json", type=Path, help="write the table here")
    option("--only-full", action="store_true", help="time nothing but the authors' network")
    return parser


def _bag_options(option: Callable[..., Any]) -> None:
    option("bag", type=Path, help="a rosbag2 folder, or one of its files")
    option("--namespace", help="whose goals, if the bag has several robots")
    option("--odom", help="the odometry topic, if there are several")
    option("--robot", help="dingo, go2, g1 or a robot file (the bag's own, or dingo)")


def _backend_options(option: Callable[..., Any]) -> None:
    option("--backend", default="builtin", help="the simulator: builtin (default) or mujoco")
    option("--locomotion", default="", help="for mujoco: the folder of walking policies")


def _full_options(option: Callable[..., Any]) -> None:
    option("--precision", help="of the authors' network: auto (default) or exact")
    option("--conventions", help="of the authors' network: auto (default), deployment or training")


def _demo(options: argparse.Namespace) -> int:
    """Start the ROS graph with the built-in simulator."""
    from xnavdp.ros import graph, processes

    if not options.headless:
        return processes.up(graph.describe({"robot": options.robot}))
    processes.require_ros()
    from xnavdp.ros.demo import headless_demo

    return headless_demo(options.robot, options.out)


def _up(options: argparse.Namespace) -> int:
    """Start the graph of `ros2 launch xnavdp ROBOT.launch.py`."""
    from xnavdp.ros import graph, processes

    described = graph.describe_named(options.robot, _launch_arguments(options))
    if options.dry_run:
        print(json.dumps(vars(described), indent=2))
        return 0
    return processes.up(described)


def _doctor(options: argparse.Namespace) -> int:
    """Check a live robot's topics, and move nothing."""
    from xnavdp.ros import graph, processes

    given = {"robot": options.robot, "backend": "real", **_launch_arguments(options)}
    described = graph.describe(given | {"rviz": "false"})
    processes.require_ros()
    from xnavdp.ros.doctor import doctor

    return doctor(described)


def _launch_arguments(options: argparse.Namespace) -> dict[str, str]:
    given = {}
    for argument in options.arguments:
        name, assignment, value = argument.partition(":=")
        if not assignment:
            raise Refusal(f"launch argument '{argument}' must have the form name:=value")
        given[name] = value
    return given


def _eval(options: argparse.Namespace) -> int:
    """Score the stack in simulation."""
    from xnavdp.evaluation.evaluate import Evaluation, evaluate
    from xnavdp.files import validate

    values: dict[str, Any] = _given(options, "robot", "seed", "backend", "locomotion")
    values["scene"] = options.scene if len(options.scene) > 1 else options.scene[0]
    is_file = any(letter.isalpha() for letter in options.episodes)
    values["pairs" if is_file else "episodes"] = options.episodes
    if options.json:
        values["pictures"] = options.json.with_name(f"{options.json.stem}-failures")
    planner = _given(options, "policy", "precision", "conventions", "any_mount")
    values |= {
        "planner": planner | {"route": not options.no_route},
        "tracker": {"guard": not options.no_guard},
    }
    evaluation = validate(Evaluation, values, "options")
    report = _reported(options.json, lambda: evaluate(evaluation))
    print(f"{report['episodes']} episodes, with 95% intervals:")
    for name, (low, high) in report["intervals_95"].items():
        print(f"  {name:20}{report[name]:.3f}  ({low:.3f} to {high:.3f})")
    if any(result["picture"] for result in report["results"]):
        print(f"failures and contacts are drawn in {evaluation.pictures}")
    return 0


def _report(options: argparse.Namespace) -> int:
    """Score each goal in a recording."""
    from xnavdp.bags import formats
    from xnavdp.bags.report import report
    from xnavdp.bags.roles import Choices
    from xnavdp.files import check_writable, write_atomically

    outputs = {
        options.json: formats.as_json,
        options.csv: formats.as_csv,
        options.html: formats.as_html,
    }
    outputs.pop(None, None)
    for path in outputs:
        check_writable(path)
    scored = report(options.bag, Choices(**_given(options, *Choices.model_fields)))
    for path, render in outputs.items():
        write_atomically(path, render(scored).encode())
    print(formats.as_text(scored))
    return 0


def _replay(options: argparse.Namespace) -> int:
    """Run a policy over a recording's camera frames, and film its choices."""
    from xnavdp.bags.replay import Replay, replay
    from xnavdp.files import validate

    asked = validate(Replay, _given(options, *Replay.model_fields), "options")
    print(f"wrote {replay(options.bag, asked)} frames to {options.out}")
    return 0


def _pretrain(options: argparse.Namespace) -> int:
    """Train a compact policy by imitating a shortest-path oracle."""
    from xnavdp.files import validate
    from xnavdp.training.pretrain import Recipe, pretrain

    given = _given(options, "scenes", "steps", "seed")
    print(f"wrote {pretrain(options.out, validate(Recipe, given, 'options'), options.resume)}")
    return 0


def _train(options: argparse.Namespace) -> int:
    """Improve a policy by reinforcement learning (GQRM)."""
    from xnavdp.files import validate
    from xnavdp.sim.backends import make_simulator
    from xnavdp.training.gqrm.recipe import Options
    from xnavdp.training.gqrm.run import train

    asked = validate(Options, _given(options, *Options.model_fields), "options")
    train(asked, make_simulator(options.backend, options.locomotion))
    return 0


def _export(options: argparse.Namespace) -> int:
    """Write a post-trained policy in the authors' format."""
    from xnavdp.policy.full.export import export

    export(options.policy, options.out.expanduser())
    print(f"wrote {options.out}")
    return 0


def _serve(options: argparse.Namespace) -> int:
    """Answer the authors' HTTP protocol with a policy."""
    from xnavdp.files import validate
    from xnavdp.serving.server import Options, serve

    given = _given(options, "policy", "robot", "port", "seed", "real", "precision", "conventions")
    serve(validate(Options, given, "options"))
    return 0


def _bench(options: argparse.Namespace) -> int:
    """Time the stack on this machine."""
    from xnavdp.evaluation.bench import bench, bench_full

    for name, row in _reported(options.json, bench_full if options.only_full else bench).items():
        cells = (
            f"{key} {round(value, 3) if type(value) is float else value}"
            for key, value in row.items()
        )
        print(f"{name:26}{', '.join(cells)}")
    return 0


def _given(options: argparse.Namespace, *names: str) -> dict[str, str]:
    return {name: value for name in names if (value := getattr(options, name))}


def _reported(path: Path | None, job: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    from xnavdp.files import check_writable, write_json

    if path is None:
        return job()
    check_writable(path)
    report = job()
    write_json(path, report)
    return report
