"""The network: a U-Net that runs once per class, with the classes comparing notes."""

import io
import warnings
from itertools import pairwise

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from ramanscout.sampling.scout.features import N_FEATURES
from ramanscout.sampling.scout.picking import SPREADS

_WIDTHS = (32, 48, 64, 64)
"""Channels at a half, a quarter, an eighth and a sixteenth of the grid's resolution."""


class _Conv(nn.Module):
    """A convolution whose weight is a matrix, as the Muon optimiser wants."""

    def __init__(self, n_in: int, n_out: int, size: int = 3, stride: int = 1, gain: float = 1):
        super().__init__()
        self.kernel, self.stride = (n_out, size, size, n_in), stride
        fan_in = n_in * size * size
        self.weight = nn.Parameter(torch.randn(n_out, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(n_out))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight.view(self.kernel).permute(0, 3, 1, 2)
        return functional.conv2d(x, weight, self.bias, self.stride, (self.kernel[1] - 1) // 2)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _Conv(width, width, gain=1.4), _Conv(width, width, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.first(x).relu_())


class _Exchange(nn.Module):
    """Tell each class what stands out in the others. A mean suits any number of them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = _Conv(width, width, 1, gain=0.3)

    def forward(self, x: Tensor, n_scenes: int) -> Tensor:
        last = x.permute(0, 2, 3, 1)
        scenes = last.reshape(n_scenes, -1, *last.shape[1:])
        news = self.mix(scenes.relu().mean(dim=1).permute(0, 3, 1, 2))
        return (scenes + news.permute(0, 2, 3, 1)[:, None]).flatten(0, 1).permute(0, 3, 1, 2)


class _Overview(nn.Module):
    """Tell each pixel what kind of scene this is: how rough, how crowded, how noisy."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _Conv(width, width, 1), _Conv(width, width, 1, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.first(x).relu().mean(dim=(2, 3), keepdim=True))


class UNet(nn.Module):
    """Features [scenes * classes, N_FEATURES, rows, cols], sides in multiples of 16, to each
    class's logit and the logarithms of its error's covariance with its surroundings."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(_WIDTHS))
        self.stem = _Conv(N_FEATURES, _WIDTHS[0], 4, 2)
        self.encode = nn.ModuleList(_Block(width) for width in _WIDTHS)
        self.down = nn.ModuleList(_Conv(fine, coarse, 2, 2) for fine, coarse in steps)
        self.up = nn.ModuleList(_Conv(coarse, fine, 1, gain=0.7) for fine, coarse in steps)
        self.exchange = nn.ModuleList(_Exchange(width) for width in _WIDTHS[1:])
        self.overview = _Overview(_WIDTHS[-1])
        self.decode = nn.ModuleList(
            nn.Sequential(*(_Block(width) for _ in range(depth)))
            for width, depth in zip(_WIDTHS, (2, 2, 1), strict=False)
        )
        self.head = _Conv(_WIDTHS[0], 4 * (1 + len(SPREADS)), 1, gain=0.1)

    def forward(self, features: Tensor, n_scenes: int = 1) -> Tensor:
        skips = [self.encode[0](self.stem(features))]
        for level, down in enumerate(self.down):
            skips.append(self.encode[level + 1](down(skips[-1])))
        x = self.overview(skips.pop())
        for level in reversed(range(len(skips))):
            x = self.up[level](self.exchange[level](x, n_scenes))
            x = self.decode[level](skips[level] + functional.interpolate(x, scale_factor=2.0))
        return functional.pixel_shuffle(self.head(x), 2)


class _Answer(nn.Module):
    """The network as a scan runs it: class probabilities, and covariances summed over classes."""

    def __init__(self, net: UNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        out = self.net(features)
        return out[:, 0].softmax(dim=0), log_covariance(out[:, 1:]).exp().sum(dim=0)


def log_covariance(raw: Tensor) -> Tensor:
    """Keep the heads in a range where their loss is bounded."""
    return 8 * torch.tanh(raw / 8) - 6


def to_onnx(net: UNet) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Answer(net),
            (torch.zeros(3, N_FEATURES, 32, 32),),
            stream,  # type: ignore[arg-type, unused-ignore]
            input_names=["features"],
            output_names=["probability", "shared"],
            dynamic_axes={"features": {0: "classes", 2: "rows", 3: "cols"}},
            dynamo=False,
        )
    return stream.getvalue()


def from_onnx(model: bytes) -> UNet:
    """The network to train on from, out of a quantised model. A layer's bias tells its name."""
    graph = onnx.load_from_string(model).graph
    values = {it.name: torch.tensor(onnx.numpy_helper.to_array(it)) for it in graph.initializer}
    weights = {}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            integers, scales = values[node.input[0]], values[node.input[1]]
            values[node.output[0]] = (integers.movedim(0, -1) * scales).movedim(-1, 0)
        elif node.op_type == "Conv":
            layer = node.input[2].removeprefix("net.").partition(".bias")[0]
            weights[f"{layer}.weight"] = values[node.input[1]].permute(0, 2, 3, 1).flatten(1)
            weights[f"{layer}.bias"] = values[node.input[2]]
    net = UNet()
    net.load_state_dict(weights)
    return net
