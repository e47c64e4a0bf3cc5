import ast
from graphlib import TopologicalSorter
from pathlib import Path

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
