"""Reading files, beside the readers that people use today."""

import contextlib
import importlib
import io
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, best_seconds, data, run_command
from ramanscout.formats.reading import read
from tests.formats import writers

Peer = tuple[str, str, Callable]
"""Name, module, and how it loads every count of a path."""

WIRE = ("renishawWiRE", "renishawWiRE", lambda m, path: m.WDFReader(path).spectra)
RENISHAW = ("renishaw-wdf", "wdf", lambda m, path: _all_spectra(m, path))
IMAGEIO = ("imageio", "imageio.v2", lambda m, path: m.mimread(path, "SPE", memtest=False))
SPC_IO = ("spc-io", "spc_io", lambda m, path: m.SPC.from_bytes_io(io.BytesIO(path.read_bytes())))
WITIO = ("witio", "witio", lambda m, path: m.read(path).find("TDGraph")[0].array())
JCAMP = ("jcamp", "jcamp", lambda m, path: m.readfile(str(path)))
LOADMAT = ("scipy", "scipy.io", lambda m, path: m.loadmat(path))
LABELLED_CSV = [
    ("pandas", "pandas", lambda m, path: m.read_csv(path)),
    ("numpy", "numpy", lambda m, path: m.loadtxt(path, delimiter=",", usecols=range(1, 1341))),
]


def _all_spectra(module, path):
    with module.Wdf(str(path)) as file:
        return np.array(list(file), np.float32)


def _text_peers(skip: int) -> list[Peer]:
    return [
        ("numpy", "numpy", lambda m, path: m.loadtxt(path, skiprows=skip)),
        (
            "pandas",
            "pandas",
            lambda m, path: m.read_csv(path, sep="\t", header=None, skiprows=skip),
        ),
    ]


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield


def _ms(seconds: float) -> str:
    return f"{seconds * 1e3:,.{2 if seconds < 0.01 else 0}f} ms"


def _compare(what: str, path: Path, peers: list[Peer], repeats: int) -> Row:
    ours_s, times = best_seconds(lambda: read(path).intensity, repeats), {}
    for name, module, load in peers:
        with contextlib.suppress(ImportError), _quietly():
            loaded = importlib.import_module(module)
            times[name] = best_seconds(lambda m=loaded, load=load: load(m, path), repeats)
    title, ours = f"Read {what}, {path.stat().st_size / 1e6:.3g} MB", _ms(ours_s)
    if not times:
        return Row(title, ours, "no peer installed")
    best = min(times, key=times.__getitem__)
    return Row(title, ours, f"{best}: {_ms(times[best])} ({times[best] / ours_s:.1f}x ours)")


def bench_small_files() -> Iterator[Row]:
    """Real files, cached, to counts in memory; best of 7, with each library loaded, numba too."""
    importlib.import_module("numba")
    for name, peers in {
        "wdf/renishaw_test_streamline.wdf": [WIRE, RENISHAW],
        "spe/blut1.SPE": [IMAGEIO],
        "spc/Witec-Map.spc": [SPC_IO],
        "jcamp/BRUKER1.JCM": [JCAMP],
        "witec/automatic_masking_example.wip": [WITIO],
        "witec/thp1_map_L5.mat": [LOADMAT],
        "horiba/map.txt": _text_peers(1),
        "renishaw_txt/paracetamol.txt": _text_peers(0),
    }.items():
        yield _compare(name, data() / "files" / name, peers, 7)


def bench_large_files() -> Iterator[Row]:
    """Generated maps of 1340 bands, cached, to counts in memory; best of 2. Then as commands."""
    rng = np.random.default_rng(0)
    cube = rng.gamma(9, 100, (200, 200, 1340)).astype(np.float32)
    counts, xy = cube.reshape(-1, 1340), np.indices((200, 200)).reshape(2, -1).T[:, ::-1] * 2.0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wdf = writers.wdf(folder / "a.wdf", counts, xy, area=(0, 0, 0, 2, 2, 200, 200))
        yield _compare("a WDF map of 40,000 spectra", wdf, [WIRE, RENISHAW], 1)
        yield _compare("a WIP map of 40,000", writers.wip(folder / "a.wip", cube), [WITIO], 2)
        yield _compare(
            "10,000 SPE frames", writers.spe2(folder / "a.spe", counts[:10_000, None]), [IMAGEIO], 2
        )
        yield _compare(
            "2,000 SPC spectra", writers.spc(folder / "a.spc", counts[:2000]), [SPC_IO], 1
        )
        header = "\t\t" + "\t".join(map(str, range(400, 1740)))
        table = np.column_stack([xy, counts])[:10_000]
        np.savetxt(folder / "a.txt", table, "%.6g", "\t", header=header, comments="")
        yield _compare("a Horiba text map of 10,000", folder / "a.txt", _text_peers(1), 2)
        np.savetxt(folder / "b.csv", counts[:10_000], "tumour" + ",%.6g" * 1340, comments="",
                   header="class," + ",".join(map(str, range(400, 1740))))  # fmt: skip
        yield _compare("a CSV of 10,000 labelled spectra", folder / "b.csv", LABELLED_CSV, 2)
        for command in (
            ["info"],
            ["export", "--out", folder / "a.nxs"],
            ["export", "--out", folder / "a.ome.tif"],
        ):
            seconds, peak_mb, _ = run_command(command[0], wdf, *command[1:])
            target = f" to {command[-1].name.partition('.')[2]}" if command[1:] else ""
            yield Row(
                f"`{command[0]}` of that WDF map{target}", f"{seconds:.1f} s, {peak_mb:.0f} MB"
            )
