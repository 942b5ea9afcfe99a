"""The scan forming, as a GIF: it plays in any browser, slide or README with no codec."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib import font_manager
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ramanscout.formats.outputs import SOFTWARE
from ramanscout.labels import NO_DATA
from ramanscout.report.history import Moment, measured_labels
from ramanscout.report.scan_figures import UNMEASURED
from ramanscout.report.style import CLASS_COLOURS, colourise, rgb
from ramanscout.report.wording import percent
from ramanscout.scan.result import ScanResult

_SIDE, _GAP, _CAPTION = 384, 12, 28
WIDTH_PX = 2 * _SIDE + _GAP
_FRAME_MS, _LAST_FRAME_MS = 160, 2500
# Frames index one palette: no data, unknown, the classes, then greys from ink to paper.
_DARK, _N_GREYS = 2 + len(CLASS_COLOURS), 16


def scan_video(scan: ScanResult, moments: Sequence[Moment]) -> bytes:
    """Measured points beside the map made from them."""
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 14)
    greys = np.linspace(rgb(UNMEASURED), 255, _N_GREYS).astype(np.uint8)
    palette = np.vstack([colourise(np.arange(NO_DATA, len(CLASS_COLOURS))), greys])
    field = np.multiply(scan.shape, scan.pixel_size_um)
    height, width = np.maximum(field * _SIDE / field.max(), 24).astype(int).tolist()
    pitch = max(width, 200) + _GAP
    frames = []
    for moment in moments:
        labels, measured = measured_labels(scan, moment.n_points)
        panels = np.where(measured, _indices(labels), _DARK), _indices(moment.reconstruction)
        captions = f"{percent(moment.n_measured / scan.n_pixels)} measured", "Reconstruction"
        frame = Image.new("L", (2 * pitch - _GAP, height + _CAPTION), _DARK + _N_GREYS - 1)
        for left, panel, caption in zip((0, pitch), panels, captions, strict=True):
            image = Image.fromarray(panel.astype(np.uint8))
            frame.paste(image.resize((width, height), Image.Resampling.NEAREST), (left, _CAPTION))
            ImageDraw.Draw(frame).text((left, 5), caption, _DARK, font)  # blends along the greys
        frame.putpalette(palette.tobytes())
        frames.append(frame)
    buffer = io.BytesIO()
    durations = [_FRAME_MS] * (len(frames) - 1) + [_LAST_FRAME_MS]
    frames[0].save(
        buffer, "GIF", save_all=True, append_images=frames[1:], loop=0, comment=SOFTWARE,
        duration=durations, optimize=False,
    )  # fmt: skip
    return buffer.getvalue()


def _indices(labels: NDArray[np.integer]) -> NDArray[np.integer]:
    return np.where(labels < 0, labels, labels % len(CLASS_COLOURS)) - NO_DATA
