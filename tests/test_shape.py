import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parent.parent


def test_no_module_imports_itself_by_way_of_others():
    imports = {}
    for package in (ROOT / "src/xnavdp/xnavdp", ROOT / "sim_bridge/xnavdp_sim_bridge"):
        for path in package.rglob("*.py"):
            name = ".".join(path.relative_to(package.parent).with_suffix("").parts)
            imports[name] = {
                target
                for node in ast.walk(ast.parse(path.read_text()))
                if isinstance(node, ast.ImportFrom)
                for target in (node.module, *(f"{node.module}.{one.name}" for one in node.names))
            }
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("xnavdp.geometry") < order.index("xnavdp.cli")


@pytest.mark.parametrize("package", ["src/xnavdp", "sim_bridge"])
def test_package_xml_lists_exactly_the_ros_packages_that_are_imported(package):
    """Unitree's two are optional, and rosdep does not know them."""
    ros = r"\w+_(?:msgs|srvs|interfaces)|rclpy|launch|launch_ros|ament_\w+"
    sources = "".join(path.read_text() for path in (ROOT / package).rglob("*.py"))
    imported = set(re.findall(rf"^ *(?:from|import) ({ros})\b", sources, re.MULTILINE))
    listed = {
        key.text for key in ElementTree.parse(ROOT / package / "package.xml").iter("exec_depend")
    }
    assert listed - {"xnavdp"} == imported
