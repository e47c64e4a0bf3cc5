"""The training graph, for `train.launch.py` and `xnavdp up train`."""

from collections.abc import Mapping

from pydantic import Field

from xnavdp.files import Model, validate
from xnavdp.policy.locations import locate_policy
from xnavdp.ros.graph import Graph, checked_namespace, environment_of, stated
from xnavdp.sim.backends import check_backend
from xnavdp.training.gqrm.recipe import Options


class BridgeSettings(Model):
    backend: str = Field("builtin", description="Which simulator runs")


class Arguments(Options, BridgeSettings):
    namespace: str = "training"


def describe(given: Mapping[str, str]) -> Graph:
    arguments = validate(Arguments, stated(given), "launch arguments")
    check_backend(arguments.backend)
    if not arguments.resume:
        locate_policy(arguments.recipe().policy)
    nodes = {
        name: arguments.model_dump(mode="json", include=set(own.model_fields), exclude_none=True)
        for name, own in (("bridge", BridgeSettings), ("trainer", Options))
    }
    namespace = f"/{checked_namespace(arguments.namespace)}"
    return Graph(
        namespace, nodes, {}, environment_of(simulated=True), None, "xnavdp_sim_bridge.nodes"
    )
