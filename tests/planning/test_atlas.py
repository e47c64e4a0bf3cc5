import numpy as np
import pytest
from scipy import ndimage

from xnavdp.planning.atlas import _squared_distances


@pytest.mark.parametrize("share", [0.001, 0.05])
def test_clearances_are_scipys_up_to_a_metre(share):
    solid = np.random.default_rng(0).random((150, 150)) < share
    expected = np.minimum(ndimage.distance_transform_edt(~solid), 20)[20:-20, 20:-20]
    assert np.sqrt(_squared_distances(solid), dtype=float) == pytest.approx(expected)
