"""Two hosts on one Linux machine, with a poor cable between them and no way out."""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import Skipped

TOOLS = ("ip", "nft", "vde_switch", "wirefilter")


@dataclass(frozen=True)
class Host:
    namespace: str
    address: str

    def command(self, *words: object) -> list[str]:
        return ["ip", "netns", "exec", self.namespace, *map(str, words)]

    def run(self, line: str) -> None:
        subprocess.run(self.command(*line.split()), check=True, capture_output=True)

    def drop(self, percent: int) -> None:
        """Lose this share of the packets that arrive by the cable."""
        which = f"numgen random mod 100 < {percent}" if percent < 100 else ""
        rules = f"""flush ruleset
            add table inet faults
            add chain inet faults input {{ type filter hook input priority 0; }}
            add rule inet faults input iifname != lo {which} drop
        """
        subprocess.run(self.command("nft", "-f", "-"), input=rules, text=True, check=True)

    def enter(self) -> None:
        """Move the calling thread here. Sockets stay where they were made."""
        with Path("/run/netns", self.namespace).open() as handle:
            if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), 0):
                raise OSError(ctypes.get_errno(), f"Cannot enter {self.namespace}")


@contextmanager
def two_hosts(delay_ms: int, jitter_ms: int) -> Iterator[tuple[Host, Host]]:
    """The delay is wirefilter's, since not every kernel has netem."""
    if sys.platform != "linux" or os.geteuid() or not all(map(shutil.which, TOOLS)):
        raise Skipped("needs root on Linux, with iproute2, nftables, vde-switch and vde-wirefilter")
    near, far = (Host(f"ramanscout-{os.getpid()}-{n}", f"10.77.0.{n}") for n in (1, 2))
    with ExitStack() as stack:
        switch = Path(stack.enter_context(tempfile.TemporaryDirectory()), "switch")
        for host in (near, far):
            subprocess.run(["ip", "netns", "add", host.namespace], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", host.namespace])
        for words in (
            ("vde_switch", "--hub", "--tap", "near", "--sock", switch),
            ("wirefilter", "-v", f"{switch}:tap://far", "-d", f"{delay_ms}+{jitter_ms}"),
        ):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(near.command(*words), stdin=subprocess.PIPE, **quiet)
            stack.enter_context(process)
            stack.callback(process.terminate)
            time.sleep(1)  # for its tap device to appear
        near.run(f"ip link set far netns {far.namespace}")
        for host, tap in ((near, "near"), (far, "far")):
            host.run(f"ip address add {host.address}/30 dev {tap}")
            host.run(f"ip link set {tap} up")
            host.run("ip link set lo up")
        yield near, far
