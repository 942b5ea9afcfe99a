"""The scout: measures where a network expects to remove the most error."""

import numpy as np

from ramanscout.sampling.audit import Belief, Draw
from ramanscout.sampling.grid import lattice
from ramanscout.sampling.readings import Told
from ramanscout.sampling.sampler import Sampler, Task
from ramanscout.sampling.scout.evidence import Evidence, chance_wrong
from ramanscout.sampling.scout.guide import Guide
from ramanscout.sampling.scout.network import default_model
from ramanscout.sampling.scout.picking import discount
from ramanscout.sampling.scout.tiles import Tiles, Verdict, Window

_START_STEP = 22
_ALLOWANCE = 3600
"""Pixels times classes that the network may run on for each point told. It sets the CPU time
per point, and with it how many points are picked from one answer."""
_COST_OF_A_RUN = 3000
_FINAL_TURNS = (0, 3, 5, 6)


class Scout(Sampler):
    """Keeps two maps: a working one, refreshed tile by tile as its allowance permits, for picks
    and audits; and the one that it shows, brought fully up to date on request."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._evidence = Evidence(self.shape, self.n_classes, final=not task.revisit)
        self._guide = None if task.guide is None else Guide(task.guide)
        self._guide_fitted_at = 0
        self._tiles = Tiles(self.shape, self._evidence, task.model or default_model(), self._guide)
        step = np.clip(np.sqrt(self.n_pixels) / 5, 2, _START_STEP)
        start = lattice(self.shape, step, self._rng) @ (self.shape[1], 1)
        self._start = self._rng.permutation(start).tolist()
        self._working, self._shown = self._empty_belief(), self._empty_belief()
        self._score = np.zeros(self.shape, np.float32)
        self._distance = np.full(self.shape, step, np.float32)
        self._in_use = np.array([task.grid.mask[core].any() for core in self._tiles.cores])
        self._best = np.zeros(len(self._in_use))
        """No less than the best score in each tile."""
        self._news = np.where(self._in_use, np.inf, 0)
        """How much each tile has been told since the network last ran on it."""
        self._shown_is_stale = self._in_use.copy()
        self._credit, self._last_cost, self._n_runs = 0, 0, 0

    def _empty_belief(self) -> Belief:
        return Belief(np.zeros(self._inside.shape, np.int16), self._inside * np.float32(0.5))

    def _learn(self, index: int, told: Told) -> None:
        row, col = divmod(index, self.shape[1])
        self._evidence.add(row, col, told)
        self._score[row, col] = self._working.doubt[index] = 0
        seeing = self._tiles.seeing(row, col) & self._in_use
        self._news[seeing] += 1 + 3 * (told.label != self._working.labels[index])
        self._shown_is_stale |= seeing
        most = max(100 * _ALLOWANCE * len(self._best), self._last_cost)
        self._credit = min(self._credit + _ALLOWANCE, most)

    def _choose(self) -> tuple[int, Draw | None]:
        if not self._start and self._news.any():
            tile = int(self._news.argmax())
            overdue = np.isinf(self._news[tile])
            enough = self._news[tile] > self._last_cost / (2 * _ALLOWANCE)
            if overdue or (enough and self._credit >= self._last_cost):
                self._refresh(tile)
        index, draw = super()._choose()
        self._discount(index)
        return index, draw

    def _pick(self) -> int:
        while self._start:
            if self._allowed[index := self._start.pop()]:
                return index
        while True:
            tile = int(self._best.argmax())
            if not self._best[tile]:
                if not np.isinf(self._news).any():
                    return int(self._allowed.argmax())
                self._refresh(int(self._news.argmax()))
                continue
            rows, cols = core = self._tiles.cores[tile]
            scores = self._score[core]
            row, col = divmod(int(scores.argmax()), scores.shape[1])
            self._best[tile] = scores[row, col]
            if self._best[tile] == self._best.max() > 0:
                index = (rows.start + row) * self.shape[1] + cols.start + col
                if self._allowed[index] or (self._measured[index] and index not in self._pending):
                    return index
                scores[row, col] = 0

    def _refresh(self, tile: int) -> None:
        if self._guide is not None and self.n_measured > 1.05 * self._guide_fitted_at + 10:
            points = self._evidence.within()
            self._guide.fit(points["pixel"], points["shares"])
            self._guide_fitted_at = self.n_measured
            self._shown_is_stale |= self._in_use
        verdict = self._tiles.judge(tile, (self._n_runs % 8,))
        self._n_runs += 1
        self._last_cost = verdict.cost + _COST_OF_A_RUN
        self._credit -= self._last_cost
        self._news[tile] = 0
        rows, cols = core = self._tiles.cores[tile]
        self._keep(self._working, core, verdict)
        wanted = self._allowed.reshape(self.shape)[core]
        if self._n_allowed == self._n_open:
            wanted = wanted | (self._measured.reshape(self.shape)[core] & self._grid.mask[core])
        self._score[core] = verdict.score * wanted
        self._distance[core] = verdict.distance
        self._best[tile] = self._score[core].max()
        for index in self._pending:
            row, col = divmod(index, self.shape[1])
            if rows.start <= row < rows.stop and cols.start <= col < cols.stop:
                self._discount(index)

    def _keep(self, belief: Belief, core: Window, verdict: Verdict) -> None:
        belief.labels.reshape(self.shape)[core] = verdict.labels
        belief.doubt.reshape(self.shape)[core] = verdict.doubt * self._grid.mask[core]

    def _discount(self, index: int) -> None:
        row, col = divmod(index, self.shape[1])
        discount(self._score, row, col, float(self._distance[row, col]))

    def _allowed_changed(self) -> None:
        self._score[:] = self._best[:] = 0
        self._news[self._in_use] = np.inf

    def _belief(self) -> Belief:
        for tile in np.flatnonzero(self._shown_is_stale).tolist():
            self._keep(self._shown, self._tiles.cores[tile], self._tiles.judge(tile, _FINAL_TURNS))
        self._shown_is_stale[:] = False
        return self._shown

    def _recent_belief(self) -> Belief:
        return self._working

    def _can_audit(self) -> bool:
        return not (self._start or np.isinf(self._news).any())

    def _wrong(self, draw: Draw, told: Told) -> float:
        if self._task.revisit:
            return chance_wrong(draw.predicted, draw.doubt, told)
        return super()._wrong(draw, told)
