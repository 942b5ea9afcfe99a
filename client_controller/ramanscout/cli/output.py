"""How commands give their results: text or one JSON object on stdout, all else on stderr."""

import json
import sys
from collections.abc import Mapping
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def emit(result: Mapping[str, Any], text: str, as_json: bool) -> None:
    """Print a command's result. In JSON, arrays become lists and NaN becomes null."""
    if as_json:
        loose = json.dumps(result, default=_plain)
        text = json.dumps(json.loads(loose, parse_constant=lambda _: None))
    print(text)


def note(text: str) -> None:
    """Tell the user something that is not the result."""
    print(text, file=sys.stderr, flush=True)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
