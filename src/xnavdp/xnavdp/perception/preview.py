"""What the camera sees, as one small picture for people."""

import numpy as np
from PIL import Image

from xnavdp.geometry import Array

_WIDTH = 320
_METRES = [0.3, 1.5, 3.0, 6.0]
_COLOURS = np.array([(230, 60, 40), (250, 210, 70), (60, 180, 170), (40, 60, 150)])


def preview(depth: Array, color: Array | None) -> Array:
    """Depth from red (near) to blue (far), with holes black, under the colour image."""
    size = (_WIDTH, max(round(_WIDTH * depth.shape[0] / depth.shape[1]), 1))

    def resized(image: Array) -> Array:
        return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.NEAREST))

    depth = resized(depth)
    tinted = np.stack([np.interp(depth, _METRES, channel) for channel in _COLOURS.T], axis=-1)
    tinted = (tinted * (depth > 0)[..., None]).astype(np.uint8)
    return tinted if color is None else np.vstack([resized(color), tinted])
