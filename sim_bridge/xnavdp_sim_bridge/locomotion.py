"""Open walking policies: a velocity command and the robot's senses in, joint targets out.

They are research policies, not the controllers in Unitree's firmware.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import onnxruntime
from scipy.special import expit

from xnavdp.errors import Refusal
from xnavdp.geometry import STILL, Array, Pose, Velocity, wrap

PERIOD = 0.02


class Senses(NamedTuple):
    """In the body's frame, and in the order of the gait's `joints`."""

    spin: Array
    gravity: Array
    angles: Array
    speeds: Array


class Gait(ABC):
    folder: str  # looked for inside the folder that the user names
    model_file: str
    policy_file: str
    start_height: float
    joints: Sequence[str]
    rest: Array
    stiffness: Array
    damping: Array
    action_scale: Array
    command_scale: Array
    max_torque: float | None = None  # None leaves the model's own limits

    def __init__(self, locomotion: Path | None) -> None:
        files = f"{self.model_file} and {self.policy_file}"
        if locomotion is None:
            raise Refusal(f"locomotion: name the folder that holds {files}; see docs/mujoco.md")
        folder = locomotion / self.folder if (locomotion / self.folder).is_dir() else locomotion
        self.model, policy = folder / self.model_file, folder / self.policy_file
        if not (self.model.is_file() and policy.is_file()):
            raise Refusal(f"locomotion: {folder} must hold {files}; see docs/mujoco.md")
        self._action = np.zeros(len(self.joints), np.float32)
        self._load(policy)

    def targets(self, senses: Senses, command: Array) -> Array:
        """Call every `PERIOD`, with (forward, sideways, turn)."""
        seen = [
            0.25 * senses.spin,
            senses.gravity,
            self.command_scale * command,
            senses.angles - self.rest,
            0.05 * senses.speeds,
            self._action,
        ]
        self._action = self._act(np.concatenate(seen, dtype=np.float32))
        return self.rest + self.action_scale * self._action

    @abstractmethod
    def _load(self, policy: Path) -> None: ...

    @abstractmethod
    def _act(self, seen: Array) -> Array: ...


class Go2Gait(Gait):
    """rl_sar's `robot_lab` policy."""

    folder, model_file, policy_file, start_height = "go2", "go2.xml", "policy.onnx", 0.34
    joints = tuple(
        f"{leg}_{part}_joint"
        for leg in ("FR", "FL", "RR", "RL")
        for part in ("hip", "thigh", "calf")
    )
    rest = np.tile([0.0, 0.8, -1.5], 4)
    stiffness, damping, max_torque = np.full(12, 20.0), np.full(12, 0.5), 23.5
    action_scale, command_scale = np.tile([0.125, 0.25, 0.25], 4), np.ones(3)

    def _load(self, policy: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._network = onnxruntime.InferenceSession(policy, options)
            self._act(np.zeros(45, np.float32))
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise Refusal(f"{policy}: is not the Go2's walking policy: {error}") from None

    def _act(self, seen: Array) -> Array:
        return self._network.run(None, {"obs": seen[None]})[0][0]


class G1Gait(Gait):
    """unitree_rl_gym's LSTM for the twelve leg joints."""

    folder, model_file, policy_file, start_height = "g1_12dof", "g1_12dof.xml", "policy.npz", 0.793
    joints = tuple(
        f"{side}_{part}_joint"
        for side in ("left", "right")
        for part in ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
    )
    rest = np.tile([-0.1, 0.0, 0.0, 0.3, -0.2, 0.0], 2)
    stiffness = np.tile([100.0, 100.0, 100.0, 150.0, 40.0, 40.0], 2)
    damping = np.tile([2.0, 2.0, 2.0, 4.0, 2.0, 2.0], 2)
    action_scale, command_scale = np.full(12, 0.25), np.array([2.0, 2.0, 0.25])
    _STRIDE_TIME = 0.8

    def _load(self, policy: Path) -> None:
        try:
            with np.load(policy, allow_pickle=False) as tensors:
                self._tensors = dict(tensors)
            self._forget()
            self._act(np.zeros(45, np.float32))
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise Refusal(f"{policy}: is not the G1's walking policy: {error!r}") from None
        self._forget()

    def _forget(self) -> None:
        self._hidden, self._cell, self._time = np.zeros(64), np.zeros(64), 0.0

    def _act(self, seen: Array) -> Array:
        self._time += PERIOD
        phase, tensors = math.tau * self._time / self._STRIDE_TIME, self._tensors
        gates = tensors["memory.weight_ih_l0"] @ np.append(seen, (math.sin(phase), math.cos(phase)))
        gates += tensors["memory.weight_hh_l0"] @ self._hidden
        gates += tensors["memory.bias_ih_l0"] + tensors["memory.bias_hh_l0"]
        admit, keep, new, show = gates.reshape(4, -1)
        self._cell = expit(keep) * self._cell + expit(admit) * np.tanh(new)
        self._hidden = expit(show) * np.tanh(self._cell)
        middle = tensors["actor.0.weight"] @ self._hidden + tensors["actor.0.bias"]
        middle = np.where(middle > 0, middle, np.expm1(np.minimum(middle, 0)))
        return tensors["actor.2.weight"] @ middle + tensors["actor.2.bias"]


GAITS: dict[str, type[Gait]] = {"quadruped": Go2Gait, "humanoid": G1Gait}


class Stance:
    """Keeps a stopped robot in place, as firmware does. Told zero, these policies wander off."""

    _BRAKING_TIME, _GAIN, _MOST = 0.8, np.array([1.5, 1.5, 4.0]), np.array([0.2, 0.2, 0.6])

    def __init__(self) -> None:
        self._place, self._still_for = Pose(), 0.0

    def command(self, wanted: Velocity, pose: Pose) -> Array:
        """Call every `PERIOD`."""
        self._still_for = self._still_for + PERIOD if wanted == STILL else 0.0
        if self._still_for < self._BRAKING_TIME:
            self._place = pose
            return np.array([wanted.forward, 0.0, wanted.turn])
        error = np.array([*pose.to_local(self._place.xy), wrap(self._place.yaw - pose.yaw)])
        return np.clip(self._GAIN * error, -self._MOST, self._MOST)
