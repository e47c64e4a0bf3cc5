"""What each command does. Each imports what it needs, so that `--help` is instant."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from xnavdp.errors import Refusal


def run_demo(options: argparse.Namespace) -> int:
    """Start the ROS graph with the built-in simulator."""
    from xnavdp.ros import graph, processes

    if not options.headless:
        return processes.up(graph.describe({"robot": options.robot}))
    processes.require_ros()
    from xnavdp.ros.demo import headless_demo

    return headless_demo(options.robot, options.out)


def run_up(options: argparse.Namespace) -> int:
    """Start the graph of `ros2 launch xnavdp ROBOT.launch.py`."""
    from xnavdp.ros import graph, processes

    described = graph.describe_named(options.robot, _launch_arguments(options))
    if options.dry_run:
        print(json.dumps(vars(described), indent=2))
        return 0
    return processes.up(described)


def run_doctor(options: argparse.Namespace) -> int:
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


def run_evaluate(options: argparse.Namespace) -> int:
    """Score the stack in simulation."""
    from xnavdp.evaluation.evaluate import Evaluation, evaluate
    from xnavdp.files import validate

    values: dict[str, Any] = _given(options, "robot", "seed", "preset", "backend", "locomotion")
    values["scene"] = options.scene if len(options.scene) > 1 else options.scene[0]
    if options.episodes is not None:
        is_file = any(letter.isalpha() for letter in options.episodes)
        values["pairs" if is_file else "episodes"] = options.episodes
    if options.json:
        values["pictures"] = options.json.parent / f"{options.json.stem}-failures"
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


def run_report(options: argparse.Namespace) -> int:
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


def run_replay(options: argparse.Namespace) -> int:
    """Run a policy over a recording's camera frames, and film its choices."""
    from xnavdp.bags.replay import Replay, replay
    from xnavdp.files import validate

    asked = validate(Replay, _given(options, *Replay.model_fields), "options")
    print(f"wrote {replay(options.bag, asked)} frames to {options.out}")
    return 0


def run_pretrain(options: argparse.Namespace) -> int:
    """Train a compact policy by imitating a shortest-path oracle."""
    from xnavdp.files import validate
    from xnavdp.training.pretrain import Recipe, pretrain

    given = _given(options, "scenes", "steps", "seed")
    print(f"wrote {pretrain(options.out, validate(Recipe, given, 'options'), options.resume)}")
    return 0


def run_train(options: argparse.Namespace) -> int:
    """Improve a policy by reinforcement learning (GQRM)."""
    from xnavdp.files import validate
    from xnavdp.sim.backends import make_simulator
    from xnavdp.training.gqrm.recipe import Options
    from xnavdp.training.gqrm.run import train

    asked = validate(Options, _given(options, *Options.model_fields), "options")
    train(asked, make_simulator(options.backend, options.locomotion))
    return 0


def run_export(options: argparse.Namespace) -> int:
    """Write a post-trained policy in the authors' format."""
    from xnavdp.policy.full.export import export

    export(options.policy, options.out.expanduser())
    print(f"wrote {options.out}")
    return 0


def run_serve(options: argparse.Namespace) -> int:
    """Answer the authors' HTTP protocol with a policy."""
    from xnavdp.files import validate
    from xnavdp.serving.server import Options, serve

    given = _given(options, "policy", "robot", "port", "seed", "real", "precision", "conventions")
    serve(validate(Options, given, "options"))
    return 0


def run_bench(options: argparse.Namespace) -> int:
    """Time the stack on this machine."""
    from xnavdp.bench.table import bench

    for name, row in _reported(options.json, lambda: bench(options.only)).items():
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
