"""The ``ramanscout-server`` program. It uses argparse, to keep the spectrometer PC's needs few."""

from __future__ import annotations

import argparse
import json
import math
import signal
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from ramanscout_shared import VERSION
from ramanscout_shared.credentials import SERVER_FILE, CredentialsError, read_credentials
from ramanscout_shared.link import DEFAULT_PORT, MAX_EXPOSURE_S, MAX_FRAMES

EXAMPLES = f"""examples:
  ramanscout-server --detector simulated
  ramanscout-server --detector ocean --option serial=QEP01234 --self-test
  ramanscout-server --detector winspec --host 0.0.0.0 --credentials {SERVER_FILE}"""


def _option(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {text!r} as KEY=VALUE")
    return key, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ramanscout-server",
        description="Serve a spectrometer to a RamanScout controller.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--detector", required=True, help="winspec, lightfield, ocean, simulated or a plug-in")
    add("--option", type=_option, action="append", default=[], help="KEY=VALUE for the driver")
    add("--host", default="127.0.0.1", help="address to listen on (default: this PC only)")
    add("--port", type=int, default=DEFAULT_PORT, help="default %(default)s; 0 takes a free one")
    add("--credentials", type=Path, help=f"{SERVER_FILE}, from 'ramanscout pair'")
    add("--max-exposure-s", type=float, default=MAX_EXPOSURE_S, help="default %(default)g")
    add("--max-frames", type=int, default=MAX_FRAMES, help="default %(default)s")
    add("--self-test", action="store_true", help="test the driver with short exposures, and end")
    add("--json", action="store_true", help="print the result and the log as JSON")
    add("--version", action="version", version=VERSION)
    return parser


def _self_test(args: argparse.Namespace) -> None:
    from ramanscout_server.contract import check_detector
    from ramanscout_server.registry import opener
    from ramanscout_server.worker import as_detector_error

    try:
        info = check_detector(opener(args.detector, dict(args.option)))
    except Exception as error:
        raise as_detector_error(error) from error
    span = f"{info.axis[0]:g} to {info.axis[-1]:g} {info.axis_unit}"
    result = {"detector": info.name, "passed": True, "n_bands": len(info.axis), "span": span}
    text = f"{info.name} passed: {len(info.axis)} bands, {span}."
    print(json.dumps(result) if args.json else text)


def _serve(args: argparse.Namespace) -> None:
    from ramanscout_server.registry import opener
    from ramanscout_server.server import Server, check_exposure_to_network
    from ramanscout_server.service import Limits, SpectrometerService
    from ramanscout_shared.logs import configure_logging

    configure_logging(as_json=args.json)
    credentials = read_credentials(args.credentials, SERVER_FILE) if args.credentials else None
    check_exposure_to_network(args.host, credentials)  # before a vendor's program is launched
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    limits = Limits(args.max_exposure_s, args.max_frames)
    service = SpectrometerService(opener(args.detector, dict(args.option)), limits)
    with closing(service), closing(Server(service, args.host, args.port, credentials)) as server:
        result = {"address": server.address, "tls": credentials is not None}
        text = f"Serving {args.detector} on {server.address}. Ctrl-C stops it."
        print(json.dumps(result) if args.json else text, flush=True)
        while True:
            time.sleep(3600)  # the one wait that Ctrl-C ends on Windows


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    if not (0 <= args.port < 2**16 and 0 < args.max_exposure_s < math.inf and args.max_frames > 0):
        parser.error("--port must be 0 to 65535, and the limits positive")
    from ramanscout_server.detector import DetectorError
    from ramanscout_server.server import ListenError

    try:
        with suppress(KeyboardInterrupt):
            (_self_test if args.self_test else _serve)(args)
    except (CredentialsError, DetectorError, ListenError) as error:
        sys.exit(f"Error: {error}")
