"""Run each ``bench_*`` function of the modules in this folder.

Arguments narrow the run: ``slads`` is a module, ``slads.speed`` its ``bench_speed``.
With ``--write``, each table replaces its predecessor in the manual.
"""

import importlib
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import ramanscout
from benchmarks.harness import Row, Skipped

DOCS = Path(__file__).parents[1] / "docs"
VERDICTS = {None: "", True: "met", False: "**missed**"}


def benches(wanted: list[str]) -> Iterator[tuple[str, Callable]]:
    for found in pkgutil.iter_modules([str(Path(__file__).parent)]):
        asked = [name for name in wanted if name.partition(".")[0] == found.name]
        if found.name.startswith("_") or (wanted and not asked):
            continue
        for name, bench in list(vars(importlib.import_module(f"benchmarks.{found.name}")).items()):
            title = f"{found.name}.{name.removeprefix('bench_')}"
            if name.startswith("bench_") and (not wanted or {found.name, title} & set(asked)):
                yield title, bench


def measure(bench: Callable) -> list[Row]:
    """A run that had to compile kernels is no measure of speed, so it is made again."""

    def compiled() -> dict[Path, float]:
        kernels = Path(ramanscout.__file__).parent.rglob("*.nbc")
        return {path: path.stat().st_mtime for path in kernels}

    before, rows = compiled(), list(bench())
    return rows if compiled() == before else list(bench())


def table(bench: Callable) -> str:
    """Markdown, without the columns that are empty."""
    rows = [(r.what, r.ours, r.peer, r.target, VERDICTS[r.met]) for r in measure(bench)]
    used = [column for column in range(5) if any(row[column] for row in rows)]
    lines = [("What", "Ours", "Peer", "Target", ""), ("---",) * 5, *rows]
    return "".join("| " + " | ".join(line[column] for column in used) + " |\n" for line in lines)


def write(title: str, text: str) -> None:
    earlier = re.compile(rf"^`{re.escape(title)}`: .*\n(\n(\|.*\n)+)?", re.MULTILINE)
    for page in DOCS.glob("*.md"):
        changed, n_found = earlier.subn(lambda _: text, page.read_text(encoding="utf-8"))
        if n_found:
            page.write_text(changed, encoding="utf-8")


def main(arguments: list[str]) -> None:
    for title, bench in benches([name for name in arguments if name != "--write"]):
        heading = f"`{title}`: {bench.__doc__.strip().splitlines()[0]}\n\n"
        print(heading, end="", flush=True)
        try:
            rows = table(bench)
        except Skipped as reason:
            print(f"Skipped: it {reason}.\n")
            continue
        print(rows, flush=True)
        if "--write" in arguments:
            write(title, heading + rows)


if __name__ == "__main__":
    main(sys.argv[1:])
