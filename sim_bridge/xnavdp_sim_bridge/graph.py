"""The training graph, for `train.launch.py` and `xnavdp up train`."""

from collections.abc import Mapping

from xnavdp.errors import require
from xnavdp.files import validate
from xnavdp.policy.locations import locate_policy
from xnavdp.ros.graph import Graph, checked_namespace, environment_of, stated
from xnavdp.settings import BackendSettings
from xnavdp.sim.backends import ISAAC, check_backend
from xnavdp.training.gqrm.recipe import Options


class Arguments(Options):
    namespace: str = "training"


def describe(given: Mapping[str, str]) -> Graph:
    arguments = validate(Arguments, stated(given), "launch arguments")
    check_backend(arguments.backend, arguments.locomotion)
    require("tensorboard")
    if not arguments.resume:
        locate_policy(arguments.recipe().policy)
    bridge = "isaac_bridge" if arguments.backend == ISAAC else "bridge"
    nodes = {
        name: arguments.model_dump(mode="json", include=set(own.model_fields), exclude_none=True)
        for name, own in ((bridge, BackendSettings), ("trainer", Options))
    }
    namespace = f"/{checked_namespace(arguments.namespace)}"
    return Graph(
        namespace, nodes, {}, environment_of(simulated=True), None, "xnavdp_sim_bridge.nodes"
    )
