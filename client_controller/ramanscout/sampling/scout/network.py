"""Running the trained network."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import ClassVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.sampling.scout.symmetry import turned, turned_back

STRIDE = 16
"""The network takes windows whose sides are multiples of this."""


@dataclass(frozen=True)
class ScoutModel:
    sampler: ClassVar[str] = "scout"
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
            raise InputError(
                f"The sampler's network is damaged ({error}). Train it again."
            ) from None

    def __call__(
        self, features: NDArray[np.float32], turn: int = 0
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Class probabilities and error covariances, each [..., rows, cols].

        ``turn`` picks one of the square's eight symmetries to look through. The network errs a
        little differently in each.
        """
        seen = np.ascontiguousarray(turned(features, turn))
        probability, shared = self._session.run(None, {"features": seen})
        return turned_back(probability, turn), turned_back(shared, turn)


@cache
def default_model() -> ScoutModel:
    weights = resources.files("ramanscout.sampling").joinpath("weights/scout.onnx")
    return ScoutModel(weights.read_bytes())
