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
            progress = train(options, self._simulator, self._note)
            self.get_logger().info(progress.summary(options.out))
        except BridgeLost as lost:
            raise Refusal(f"{lost}; continue the run in {options.out} with resume:=true") from lost
        finally:
            self._simulator.close()

    def _note(self, progress: Progress) -> None:
        self._progress = progress


def main() -> int:
    return run(TrainerNode, TrainerNode.work)


if __name__ == "__main__":
    sys.exit(main())
