"""Which of a bag's topics is what, and which robot it was."""

from typing import NamedTuple

from xnavdp.bags.reading import Bag
from xnavdp.errors import Refusal
from xnavdp.files import Model, validate
from xnavdp.robots.description import Robot
from xnavdp.settings import RobotSettings

# Topics whose names are fixed within the namespace.
_NAMED = {
    "navigation_status": "DiagnosticStatus",
    "goal_pose": "PoseStamped",
    "plan": "Path",
    "map": "OccupancyGrid",
    "truth/pose": "PoseStamped",
    "truth/contacts": "UInt32",
    "truth/map": "OccupancyGrid",
    "tf": "TFMessage",
    "tf_static": "TFMessage",
}


class Choices(Model):
    """For what a bag leaves open."""

    namespace: str | None = None
    odom: str | None = None
    robot: str | None = None


class Roles(NamedTuple):
    namespace: str  # with no slash at its end
    topics: dict[str, str]  # by role


def find_roles(bag: Bag, choices: Choices) -> Roles:
    spaces = {
        topic.rpartition("/")[0]
        for name in ("navigation_status", "goal_pose")
        for topic in bag.named(_NAMED[name])
        if topic.endswith(f"/{name}")
    }
    if choices.namespace is not None:
        spaces = {f"/{choices.namespace.strip('/')}".rstrip("/")}
    if len(spaces) > 1:
        listed = ", ".join(sorted(space or "/" for space in spaces))
        raise Refusal(f"{bag.path}: has goals in {listed}; choose one with --namespace")
    space = spaces.pop() if spaces else ""
    topics = {}
    for name, kind in _NAMED.items():
        places = [f"{space}/{name}", *([f"/{name}"] if name.startswith("tf") else [])]
        if found := [topic for topic in places if topic in bag.named(kind)]:
            topics[name] = found[0]
    if odometry := choose(bag, space, "odom", choices.odom, bag.named("Odometry"), "filtered"):
        topics["odom"] = odometry
    return Roles(space, topics)


def choose(
    bag: Bag, space: str, role: str, asked: str | None, offered: list[str], hint: str
) -> str:
    """The one that was asked for, or else the namespace's only one, or only one with `hint`."""
    if asked:
        if (topic := f"/{asked.lstrip('/')}") not in offered:
            raise bag.lacks(f"{topic} as its {role}")
        return topic
    own = [topic for topic in offered if topic.startswith(f"{space}/")] or offered
    best = [topic for topic in own if hint in topic] or own
    if len(best) > 1:
        raise Refusal(f"{bag.path}: choose one of {', '.join(sorted(best))} with --{role}")
    return best[0] if best else ""


def robot_of(bag: Bag, choices: Choices) -> Robot:
    """A bag from `record:=` carries its robot's file."""
    if choices.robot is None and "robot" in bag.note:
        return validate(Robot, bag.note["robot"], f"{bag.path}: its robot")
    return RobotSettings(robot=choices.robot or "dingo").load()
