"""The bridge node, around Isaac Lab."""

import sys
from contextlib import ExitStack
from pathlib import Path

from xnavdp.errors import REFUSED
from xnavdp.settings import BackendSettings
from xnavdp.sim.backends import ISAAC_REMEDY
from xnavdp.sim.interface import Simulator


def main() -> int:
    try:
        from xnavdp.ros.node import run
        from xnavdp_sim_bridge.isaac import engine
        from xnavdp_sim_bridge.nodes.bridge import BridgeNode
    except ImportError as error:
        print(f"xnavdp: {sys.executable} lacks a library: {error}. {ISAAC_REMEDY}", file=sys.stderr)
        return REFUSED

    with engine.launched(), ExitStack() as held:
        from xnavdp_sim_bridge.isaac.simulator import IsaacSimulator

        def make(settings: BackendSettings) -> Simulator:
            folder = settings.locomotion
            simulator = IsaacSimulator(Path(folder).expanduser() if folder else None)
            held.callback(simulator.close)
            return simulator

        return run(lambda: BridgeNode(make))


if __name__ == "__main__":
    sys.exit(main())
