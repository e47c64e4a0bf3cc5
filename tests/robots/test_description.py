import pytest

from xnavdp.errors import Refusal
from xnavdp.files import CONFIG_DIR
from xnavdp.robots.description import load_robot

DINGO = (CONFIG_DIR / "robots" / "dingo.yaml").read_text()
MERGE_BOMB = "m0: &m0 {a: 1}" + "".join(
    f"\nm{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}]}}" for n in range(60)
)


def test_g1s_camera_looks_down_from_its_head():
    g1 = load_robot("g1")
    assert g1.base_height + g1.camera.mount[2, 3] == pytest.approx(1.25, abs=0.01)
    assert g1.camera.mount[:3, 2] == pytest.approx([0.674, 0, -0.738], abs=0.001)  # optical axis
    assert g1.camera.mount[:3, 0] == pytest.approx([0, -1, 0])  # the image's right


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("width: 0.517", "width: 517", r"footprint.width: .*less than or equal to 1.2 \(got 517\)"),
        ("lag: 0.1", "lagg: 0.1", "lag: Field required; lagg: unknown field"),
        ("lag: 0.1", "lag: .nan", "lag: Input should be a finite number"),
        ("lag: 0.1", "lag: yes", "lag: Input should be a number"),
        ("lag: 0.1", "lag: 0,1", r"lag: .*valid number.*\(got '0,1'\)"),
        ("lag: 0.1", "lag: 0.1\nlag: 0.2", "repeats 'lag'"),
        ("height: 0.68", "height: 0.11", "camera.position: puts the camera 0.639 m above"),
        ("version: 1", "version: 2", r"version: .*\(got 2\)"),
        ("  speed: 1.3", "\tspeed: 1.3", "not valid YAML"),
        ("name: dingo", "name: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("name: dingo", "name: " + "[" * 5000, "not valid YAML"),
        ("name: dingo", MERGE_BOMB, "(limit of 1000 fields|m0: unknown field)"),
        ("name: dingo", "".join(f"f{n}: 1\n" for n in range(1000)), "limit of 1000 fields"),
        ("name: dingo", "#" * 70_000, "larger than the limit of 64 KiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_refused_with_the_file_the_field_and_the_cause(tmp_path, old, new, message):
    path = tmp_path / "mine.yaml"
    path.write_text(DINGO.replace(old, new))
    with pytest.raises(Refusal, match=f"^{path}: .*{message}"):
        load_robot(str(path))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_robot(tmp_path, encoding):
    path = tmp_path / "mine.yaml"
    path.write_text(DINGO.replace("lag: 0.1", "lag: 1e-1"), encoding, newline="\r\n")
    assert load_robot(str(path)) == load_robot("dingo")


def test_a_speed_limit_holds_both_ways_and_must_clear_the_dead_band():
    limits = load_robot("go2").limited_to(0.2).limits
    assert (limits.speed, limits.reverse_speed) == (0.2, 0.2)
    with pytest.raises(Refusal, match="max_speed: go2 ignores"):
        load_robot("go2").limited_to(0.05)
