import numpy as np
import pytest
import torch

from xnavdp.policy.full import loading
from xnavdp.policy.precision import best_device
from xnavdp.settings import FullSettings

MODES = [mode.name for mode in loading.modes(best_device())]

pytestmark = pytest.mark.skipif(len(MODES) == 1, reason="this processor has only the exact mode")


def test_the_fast_mode_is_checked_once_and_is_within_2_cm(x_navdp_file, caplog, monkeypatch):
    assert loading.load_full(x_navdp_file, FullSettings()).mode.name == MODES[0]
    assert "over the limit" not in caplog.text
    monkeypatch.delattr(loading, "probe_paths")
    assert loading.load_full(x_navdp_file, FullSettings()).mode.name == MODES[0]
    exact = loading.load_full(x_navdp_file, FullSettings(precision="exact"))
    assert exact.mode.dtype == exact.mode.base_dtype == torch.float32


@pytest.mark.parametrize(("faithful", "errors"), [("mixed", 0.019), ("exact", np.nan)])
def test_weights_that_suffer_from_rounding_get_a_more_exact_mode(
    navdp_file, faithful, errors, caplog, monkeypatch, tmp_path
):
    off = dict.fromkeys(MODES, 0.05) | {"mixed": errors, "exact": 0.0}
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(loading, "FullPolicy", lambda _, mode, *rest: mode)
    monkeypatch.setattr(loading, "probe_paths", lambda mode: np.array([off[mode.name], 0]))
    for _ in ("compared", "remembered"):
        caplog.clear()
        assert loading.load_full(navdp_file, FullSettings()).name == faithful
        assert f"off by 5.0 cm, over the limit of 2 cm; using the slower {faithful}" in caplog.text
