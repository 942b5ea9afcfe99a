"""Write ``index.html``, and each figure and table as a file of its own, into a folder."""

import argparse
from pathlib import Path

from benchmarks.reproduce import real_maps, sparse_sampling, tissue_mapping
from benchmarks.reproduce.exhibits import write_exhibits

PARTS = {"sampling": sparse_sampling, "tissue": tissue_mapping, "real": real_maps}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.reproduce", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=PARTS, help="One part; by default all three.")
    arguments = parser.parse_args()
    parts = [PARTS[arguments.only]] if arguments.only else PARTS.values()
    exhibits = (exhibit for part in parts for exhibit in part.exhibits())
    print(f"Wrote {write_exhibits(arguments.folder, exhibits)}")


if __name__ == "__main__":
    main()
