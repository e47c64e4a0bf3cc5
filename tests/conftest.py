import os
from pathlib import Path

import pytest
from hypothesis import settings

from xnavdp.policy.interface import load_policy
from xnavdp.settings import RobotSettings

# Never domain 0, where real robots live, and never off this machine.
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def dingo():
    return RobotSettings(robot="dingo").load()


@pytest.fixture(scope="session")
def policy():
    return load_policy("compact")


@pytest.fixture(scope="session")
def outside_data():
    if "XNAVDP_TEST_DATA" not in os.environ:
        pytest.skip("XNAVDP_TEST_DATA is not set")
    return Path(os.environ["XNAVDP_TEST_DATA"])
