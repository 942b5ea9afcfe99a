"""Train the scout's network on scans that it steers itself."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ramanscout.sampling.learning.episodes import Episode, LabelSource
from ramanscout.sampling.learning.quantise import quantised
from ramanscout.sampling.learning.shapes import random_labels
from ramanscout.sampling.learning.unet import UNet, from_onnx, log_covariance, to_onnx
from ramanscout.sampling.scout.picking import SPREADS

_BATCHES = (
    # side, classes, scenes in a batch, odds
    (64, 2, 8, 0.10),
    (64, 3, 6, 0.26),
    (64, 4, 4, 0.10),
    (64, 6, 3, 0.04),
    (32, 3, 16, 0.02),
    (96, 2, 4, 0.06),
    (96, 3, 3, 0.14),
    (96, 5, 2, 0.07),
    (128, 3, 2, 0.16),
    (128, 4, 1, 0.05),
)
_POOL = 60
"""Running scans per place in a batch, so that consecutive steps see different scenes."""


def fit_scout(
    steps: int,
    rate: float,
    *,
    source: LabelSource = random_labels,
    start: bytes | None = None,
    seed: int = 0,
    on_step: Callable[[float, UNet], None] | None = None,
) -> bytes:
    """Train at a peak learning ``rate``, from scratch or from the ONNX model ``start``."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    net = UNet() if start is None else from_onnx(start)
    optimisers = _optimisers(net, rate)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 100, 1, 1.4 * (1.005 - step / steps))
        )
        for optimiser in optimisers
    ]
    pools: list[dict[int, Episode]] = [{} for _ in _BATCHES]
    for kind in rng.choice(len(_BATCHES), steps, p=[odds for *_, odds in _BATCHES]):
        side, n_classes, n_scenes, odds = _BATCHES[kind]
        size = n_scenes * int(np.clip(odds * steps / 200, 1, _POOL))
        pool, places = pools[kind], rng.choice(size, n_scenes, replace=False)
        for place in places:
            if place not in pool or pool[place].over:
                pool[place] = Episode(rng, side, n_classes, source)
        loss = _loss(net, [pool[place] for place in places])
        net.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        if on_step:
            on_step(loss.item(), net)
    return quantised(to_onnx(net), source)


def _optimisers(net: UNet, rate: float) -> list[torch.optim.Optimizer]:
    inner = [p for name, p in net.named_parameters() if p.ndim == 2 and "head" not in name]
    others = [p for name, p in net.named_parameters() if p.ndim != 2 or "head" in name]
    return [
        torch.optim.Muon(inner, rate, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, weight_decay=0, fused=True),
    ]


def _loss(net: UNet, episodes: Sequence[Episode]) -> Tensor:
    """The loss on these scans as they stand. Each then takes its next points."""
    features = torch.from_numpy(np.concatenate([episode.features() for episode in episodes]))
    with torch.autocast("cpu", torch.bfloat16):
        out = net(features.to(torch.bfloat16, memory_format=torch.channels_last), len(episodes))
    out = out.contiguous().float().unflatten(0, (len(episodes), -1))
    log_p, log_shared = out[:, :, 0].log_softmax(dim=1), log_covariance(out[:, :, 1:])
    shared = log_shared.exp()
    labels, region = torch.from_numpy(np.stack([e.truth() for e in episodes])).split(1, dim=1)
    truth = (labels == torch.arange(out.shape[1])[:, None, None]).float()
    with torch.no_grad():
        probability = log_p.exp()
        error = (truth - probability) * region
        together = torch.stack([error * _blur(error, spread) for spread in SPREADS], dim=2)
        for episode, p, s in zip(episodes, probability, shared.sum(dim=1), strict=True):
            episode.advance(p.numpy(), s.numpy())
    entropy = -(truth * log_p * region).sum(dim=1).mean(dim=(1, 2))
    # Poisson's deviance, whose minimum lies at the mean however skewed the target is.
    deviance = ((shared - together * log_shared).sum(dim=(1, 2)) * region[:, 0]).mean(dim=(1, 2))
    # Late in a scan little is wrong, but that is where the number of points is decided.
    weight = (entropy.detach() + 0.02) ** -0.6
    return (weight * (entropy + 0.5 * deviance)).mean()


def _blur(images: Tensor, sigma: float) -> Tensor:
    places = torch.arange(images.shape[-1])
    matrix = torch.exp(-0.5 * ((places[:, None] - places) / sigma) ** 2) / (2.5066 * sigma)
    matrix = functional.threshold(matrix, 1e-6, 0)
    return matrix @ images @ matrix
