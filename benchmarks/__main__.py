"""Run each ``bench_*`` function of the modules in this folder.

Arguments narrow the run: ``slads`` is a module, ``slads.speed`` its ``bench_speed``.
"""

import importlib
import pkgutil
import sys
from pathlib import Path

from benchmarks.harness import Skipped

VERDICTS = {None: "", True: "met", False: "**missed**"}


def main(wanted: list[str]) -> None:
    for found in pkgutil.iter_modules([str(Path(__file__).parent)]):
        asked = [name for name in wanted if name.partition(".")[0] == found.name]
        if found.name.startswith("_") or (wanted and not asked):
            continue
        module = importlib.import_module(f"benchmarks.{found.name}")
        for name, bench in list(vars(module).items()):
            title = f"{found.name}.{name.removeprefix('bench_')}"
            if not name.startswith("bench_") or (wanted and not {found.name, title} & set(asked)):
                continue
            print(f"\n### {title}\n\n{bench.__doc__.strip().splitlines()[0]}\n")
            print("| What | Ours | Peer | Target | |\n|---|---|---|---|---|")
            try:
                for row in bench():
                    cells = (row.what, row.ours, row.peer, row.target, VERDICTS[row.met])
                    print("| " + " | ".join(cells) + " |", flush=True)
            except Skipped as reason:
                print(f"| skipped: {reason} | | | | |")


if __name__ == "__main__":
    main(sys.argv[1:])
