"""`xnavdp train`, with its simulator behind the bridge."""

import sys

from xnavdp.errors import Refusal
from xnavdp.ros.node import OK, Health, ReportingNode, run
from xnavdp.training.gqrm.recipe import Options
from xnavdp.training.gqrm.run import train
from xnavdp.training.gqrm.trainer import Progress
from xnavdp_sim_bridge.remote import BridgeLost, RemoteSimulator


class TrainerNode(ReportingNode):
    def __init__(self) -> None:
        super().__init__("trainer")
        self._options = self.declare(Options)
        self._simulator = RemoteSimulator(self)
        self._progress = Progress()

    def health(self) -> Health:
        progress = self._progress
        return OK, f"round {progress.rounds}, best clean SPL {max(progress.best_score, 0):.3f}"

    def work(self) -> None:
        options = self._options
        try:
            train(options, self._simulator, self._note)
        except BridgeLost as lost:
            raise Refusal(f"{lost}; continue the run in {options.out} with resume:=true") from lost
        finally:
            self._simulator.close()

    def _note(self, progress: Progress) -> None:
        self._progress = progress
        # A launch log shows no progress bar.
        self.get_logger().info(self.health()[1], throttle_duration_sec=60)


def main() -> int:
    return run(TrainerNode, TrainerNode.work)


if __name__ == "__main__":
    sys.exit(main())
