import pytest
import yaml

from xnavdp.errors import Refusal
from xnavdp.files import CONFIG_DIR
from xnavdp.ros.arguments import ARGUMENTS
from xnavdp.ros.graph import NODES, RVIZ_LAYOUT, Arguments, describe
from xnavdp.ros.parameters import read_params_file


def graph(**arguments):
    return describe({"robot": "dingo", "rviz": "false"} | arguments)


def with_params(tmp_path, text, **arguments):
    (tmp_path / "params.yaml").write_text(text)
    return graph(params_file=str(tmp_path / "params.yaml"), **arguments)


def test_the_launch_files_declare_the_arguments_that_are_checked():
    assert list(ARGUMENTS) == list(Arguments.model_fields)


def test_a_simulation_keeps_everything_in_its_namespace():
    simulated = graph(cmd_vel="/cmd_vel")
    assert simulated.namespace == "/sim"
    assert set(simulated.nodes) == set(NODES) - {"recorder"}
    assert {"/tf", "/tf_static", "/clock"} < set(simulated.remappings)
    assert not any(name.startswith("/") for name in simulated.remappings.values())
    assert simulated.nodes["tracker"]["use_sim_time"]


def test_a_real_robot_gets_no_simulator_no_server_and_no_dds_settings():
    real = graph(backend="real", depth="/d435/depth")
    assert list(real.nodes) == ["perception", "planner", "tracker", "driver"]
    assert (real.namespace, real.remappings["depth"]) == ("/", "/d435/depth")
    assert "/tf" not in real.remappings
    assert not any("ROS" in name for name in real.environment)
    assert graph(backend="real", namespace="dd100_0001").remappings["/tf"] == "tf"


@pytest.mark.parametrize(("distro", "stamped"), [("humble", False), ("jazzy", True)])
def test_the_message_type_follows_the_distro(monkeypatch, distro, stamped):
    monkeypatch.setenv("ROS_DISTRO", distro)
    assert graph().nodes["driver"]["stamped"] == graph().nodes["simulator"]["stamped"] == stamped
    assert graph(stamped=str(not stamped)).nodes["driver"]["stamped"] != stamped


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_speed": "fast"}, "max_speed: Input should be a valid number"),
        ({"max_speed": "-1"}, "max_speed: Input should be greater than 0"),
        ({"web": "maybe"}, "web: Input should be a valid boolean"),
        ({"backend": "gazebo"}, "'gazebo' is unknown; choose from builtin, isaac, mujoco, real"),
        ({"record": "tests"}, "never overwritten"),
        ({"odom": "my odom"}, "odom: 'my odom' is not a valid ROS name"),
        ({"policy": "gone"}, "no such policy file"),
    ],
)
def test_a_wrong_argument_is_refused_before_anything_starts(arguments, message):
    with pytest.raises(Refusal, match=message):
        graph(**arguments)


@pytest.mark.parametrize("node", ["planner", "/sim/planner", "/**/planner", "/**", "/sim/*"])
def test_the_parameter_file_reaches_its_node(tmp_path, node):
    text = f"{node}: {{ros__parameters: {{rate: 10}}}}\namcl: {{ros__parameters: {{alpha1: 1}}}}"
    assert with_params(tmp_path, text).nodes["planner"]["rate"] == 10.0


def test_a_launch_argument_beats_the_parameter_file(tmp_path):
    text = "/**: {ros__parameters: {max_speed: 0.3}}"
    assert with_params(tmp_path, text).nodes["driver"]["max_speed"] == 0.3
    assert with_params(tmp_path, text, max_speed="0.2").nodes["driver"]["max_speed"] == 0.2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tracker: {ros__parameters: {max_sped: 1}}", "tracker: max_sped: unknown parameter"),
        ("tracker: {ros__parameters: {rate: 1}}", "tracker: rate: .*greater than or equal to 10"),
        ("traker: {ros__parameters: {rate: 20}}", "traker: no such node; did you mean tracker"),
        ("tracker: {rate: 20}", "tracker/rate: expected NODE: ros__parameters"),
        ("/other/tracker: {ros__parameters: {rate: 20}}", "sets no parameter"),
        ("/**: {ros__parameters: {robot: go2}}", r"\*\*: robot: is set by the launch argument"),
        ("a: &loop {b: *loop}", "a/b/b/b/b/b: expected"),
    ],
)
def test_a_wrong_parameter_file_is_refused(tmp_path, text, message):
    with pytest.raises(Refusal, match=f"params.yaml: {message}"):
        with_params(tmp_path, text)


def test_the_example_parameters_are_the_defaults():
    example = graph(params_file=str(CONFIG_DIR / "params.yaml")).nodes
    example["recorder"] = read_params_file(CONFIG_DIR / "params.yaml", NODES, "")["recorder"]
    for name, model in NODES.items():
        stated = {key: example[name][key] for key in model.model_fields.keys() - {"stamped"}}
        assert model(**stated) == model()


def test_rviz_has_the_goal_tool():
    tools = yaml.safe_load(RVIZ_LAYOUT.read_text())["Visualization Manager"]["Tools"]
    (goal,) = (tool for tool in tools if tool["Class"] == "rviz_default_plugins/SetGoal")
    assert goal["Topic"]["Value"] == "goal_pose"
