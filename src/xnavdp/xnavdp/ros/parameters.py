"""Checks a ROS parameter file. ROS itself ignores a misspelt name, and with it a speed limit."""

import difflib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from xnavdp.errors import Refusal
from xnavdp.files import Model, read_yaml, validate
from xnavdp.robots.description import Topics
from xnavdp.settings import RobotSettings

NodeSettings = dict[str, type[Model]]

_SECTION = "ros__parameters"
_MAX_NESTING = 4
_MAX_SECTIONS = 500


class _RosSettings(Model):
    use_sim_time: bool = False


def read_params_file(path: Path, nodes: NodeSettings, namespace: str) -> dict[str, dict[str, Any]]:
    """Each node's values. Sections for other nodes are left alone, as ROS leaves them."""
    found: dict[str, dict[str, Any]] = {name: {} for name in nodes}
    for count, (pattern, values) in enumerate(_sections(path, read_yaml(path))):
        if count >= _MAX_SECTIONS:
            raise Refusal(f"{path}: has more than the limit of {_MAX_SECTIONS} sections")
        addressed = [name for name in nodes if _addresses(pattern, namespace, name)]
        last_name = pattern.rpartition("/")[2]
        if not addressed and last_name not in nodes:
            for meant in difflib.get_close_matches(last_name, nodes, 1, 0.8):
                raise Refusal(f"{path}: {pattern}: no such node; did you mean {meant}?")
        unused = set(values) if addressed else set()
        for key in unused & {"robot", "backend"}:
            raise Refusal(f"{path}: {pattern}: {key}: is set by the launch argument of that name")
        for key in unused & {"driver", *Topics.model_fields} if len(addressed) < len(nodes) else ():
            raise Refusal(f"{path}: {pattern}: {key}: concerns all nodes, so put it under /**")
        for name in addressed:
            for model in (_RosSettings, RobotSettings, Topics, nodes[name]):
                fields = {key: value for key, value in values.items() if key in model.model_fields}
                checked = validate(model, fields, f"{path}: {pattern}")
                found[name] |= checked.model_dump(exclude_unset=True)
                unused -= set(fields)
        if unused:
            raise Refusal(
                f"{path}: {pattern}: {', '.join(sorted(map(str, unused)))}: unknown parameter"
            )
    if not any(found.values()):
        raise Refusal(f"{path}: sets no parameter of /{namespace}'s nodes ({', '.join(nodes)})")
    return found


def _addresses(pattern: str, namespace: str, node: str) -> bool:
    """Beyond ROS's rules, a bare `planner` means the planner in whatever namespace."""
    full_name = f"{namespace}/{node}".lstrip("/")
    return pattern.removeprefix("**/") == node or fnmatchcase(full_name, pattern)


def _sections(
    path: Path, tree: dict[str, Any], above: tuple[str, ...] = ()
) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, content in tree.items():
        here = (*above, str(key).strip("/"))
        if not isinstance(content, dict) or not content or len(here) > _MAX_NESTING + 1:
            raise Refusal(f"{path}: {'/'.join(here)}: expected NODE: {_SECTION}: NAME: VALUE")
        if key == _SECTION:
            yield "/".join(above), content
        else:
            yield from _sections(path, content, here)
