"""Becomes the bridge, in Isaac's own Python."""

import os
import sys

from xnavdp_sim_bridge.isaac.process import bridge_command


def main() -> int:
    command = [*bridge_command(), *sys.argv[1:]]
    os.execv(command[0], command)


if __name__ == "__main__":
    sys.exit(main())
