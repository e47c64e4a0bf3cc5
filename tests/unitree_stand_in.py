"""A Go2 or G1 as Unitree's interface is documented. It shares no code with the project."""

import json
import time

from scipy.spatial.transform import Rotation
from unitree_api.msg import Request, Response
from unitree_go.msg import SportModeState, WirelessController

from stand_in import Body


class Walker(Body):
    base_frame = "base_link"

    def __init__(self):
        super().__init__()
        self.requests, self.code, self.roll = [], 0, 0.0
        self.controller = self.create_publisher(WirelessController, "/wirelesscontroller", 10)
        self._state = self.create_publisher(SportModeState, self.state_topic, 10)
        self._responses = self.create_publisher(Response, "/api/sport/response", 10)
        self.create_subscription(Request, "/api/sport/request", self._answer, 10)

    def _answer(self, request):
        api = request.header.identity.api_id
        self.requests.append(api)
        response = Response(data=self.obey(api, json.loads(request.parameter or "{}")) or "")
        response.header.identity, response.header.status.code = request.header.identity, self.code
        self._responses.publish(response)

    def report(self, speed, turn):
        # Its clock is far from ours, and `error_code` is not zero though all is well.
        state = SportModeState(position=[self.x, self.y, 0.3], error_code=1013, **self.posture())
        state.stamp.sec = 17
        x, y, z, w = Rotation.from_euler("ZX", (self.yaw, self.roll)).as_quat()
        state.imu_state.quaternion = [w, x, y, z]
        self._state.publish(state)


class Go2(Walker):
    name, state_topic, base_height, allowed = "go2", "/sportmodestate", 0.32, {1003, 1008}
    standing = True

    def obey(self, api, parameter):
        if api == 1008:
            assert parameter["y"] == 0
            self.commands.append((time.monotonic(), parameter["x"], parameter["z"]))

    def posture(self):
        return {"mode": 1, "body_height": 0.32} if self.standing else {"mode": 5}


class G1(Walker):
    name, state_topic, base_height, allowed = "g1", "/odommodestate", 0.78, {7001, 7105}
    standing = True

    def obey(self, api, parameter):
        if api == 7001:
            return json.dumps({"data": 500 if self.standing else 3})
        forward, sideways, turn = parameter["velocity"]
        assert sideways == 0 and 0 < parameter["duration"] <= 0.5
        self.commands.append((time.monotonic(), forward, turn))

    def posture(self):
        return {}
