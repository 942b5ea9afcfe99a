"""Running the trained network."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ramanscout.errors import InputError

STRIDE = 16
"""The network takes windows whose sides are multiples of this."""


@dataclass(frozen=True)
class ScoutModel:
    onnx: bytes

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would hold a buffer for each shape of window
        options.log_severity_level = 3
        try:
            return onnxruntime.InferenceSession(self.onnx, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(f"The sampler's network is damaged ({error}). Train it again.") from None

    def __call__(
        self, features: NDArray[np.float32], turn: int = 0
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Class probabilities and error covariances, each [..., rows, cols].

        ``turn`` picks one of the square's eight symmetries to look through. The network errs a
        little differently in each.
        """
        flip = (..., slice(None, None, -1 if turn & 1 else 1), slice(None, None, -1 if turn & 2 else 1))
        last = -2 if turn & 4 else -1
        turned = np.ascontiguousarray(features[flip].swapaxes(last, -1))
        probability, shared = self._session.run(None, {"features": turned})
        return probability.swapaxes(last, -1)[flip], shared.swapaxes(last, -1)[flip]


@cache
def default_model() -> ScoutModel:
    weights = resources.files("ramanscout.sampling").joinpath("weights/scout.onnx")
    return ScoutModel(weights.read_bytes())
