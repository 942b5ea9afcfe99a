"""Turn a trained network into one of 8-bit integers, which runs twice as fast."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import quantization

from ramanscout.sampling.learning.episodes import Episode, LabelSource
from ramanscout.sampling.scout.network import ScoutModel

_N_SCANS = 120


def quantised(trained: bytes, source: LabelSource) -> bytes:
    """Each layer's integers span the values that it takes in scans of scenes from ``source``."""
    with tempfile.TemporaryDirectory() as folder:
        given, folded, result = (Path(folder) / f"{step}.onnx" for step in range(3))
        given.write_bytes(trained)
        quantization.quant_pre_process(given, folded, skip_symbolic_shape=True)
        quantization.quantize_static(
            folded,
            result,
            _Reader(_features(ScoutModel(trained), source)),
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            nodes_to_exclude=["/net/head/Conv"],
            per_channel=True,
            reduce_range=True,  # on processors without VNNI, 8-bit weights would overflow
            activation_type=quantization.QuantType.QUInt8,
        )
        return result.read_bytes()


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, features: Iterator[NDArray[np.float32]]) -> None:
        self._inputs = ({"features": np.ascontiguousarray(seen)} for seen in features)

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return next(self._inputs, None)


def _features(model: ScoutModel, source: LabelSource) -> Iterator[NDArray[np.float32]]:
    """What the network sees at a random stage of each scan."""
    rng = np.random.default_rng(0)
    for _ in range(_N_SCANS):
        episode = Episode(rng, int(rng.choice([64, 96])), int(rng.integers(2, 6)), source)
        for _ in range(rng.integers(12)):
            if not episode.over:
                episode.advance(*model(episode.features()))
        yield episode.features()
