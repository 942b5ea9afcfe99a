"""Install ramanscout-server from this bundle, without a network. Runs on Python 3.8 and later.

On Windows, from an administrator's prompt, --detector also sets up the logon task and the
firewall rule:

  python install.py --detector winspec --credentials spectrometer.pem --controller 192.0.2.10
"""

from __future__ import annotations

import argparse
import getpass
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from string import Template
from xml.sax.saxutils import escape

BUNDLE = Path(__file__).resolve().parent
WINDOWS = sys.platform == "win32"
NAME = "RamanScout server"
PORT = 50151
ADMINISTRATORS = "*S-1-5-32-544"  # by number, since the group's name depends on the language


def run(*command: object, remedy: str) -> None:
    if subprocess.run([str(word) for word in command]).returncode:
        sys.exit(f"Error: {Path(str(command[0])).name} failed. {remedy}")


def install(folder: Path) -> Path:
    """Give the Python of a new environment that holds the server."""
    venv.create(folder / "env", with_pip=True, clear=True)
    python = folder / "env" / ("Scripts/python.exe" if WINDOWS else "bin/python")
    wheels = sorted((BUNDLE / "wheels").glob("*.whl"))
    remedy = f"Run this with the Python version, and 32 or 64 bits, that {BUNDLE.name} names."
    run(python, "-m", "pip", "install", "--quiet", "--no-index", *wheels, remedy=remedy)
    return python


def keep_credentials(source: Path, folder: Path, user: str) -> Path:
    kept = folder / "spectrometer.pem"
    if source.resolve() != kept:
        shutil.copyfile(source, kept)
    rights = ("/inheritance:r", "/grant:r", f"{user}:R", f"{ADMINISTRATORS}:F")
    run("icacls", kept, *rights, remedy="Check the name given to --user.")
    return kept


def add_logon_task(command: list[str], folder: Path, user: str) -> None:
    """WinSpec and LightField need the desktop, which a service would not have."""
    quoted = " ".join(f'"{word}"' for word in command)
    arguments = f'/s /c "{quoted} >> "{folder / "server.log"}" 2>&1"'
    template = Template((BUNDLE / "logon-task.xml").read_text(encoding="utf-8"))
    task = folder / "logon-task.xml"
    task.write_text(
        '<?xml version="1.0" encoding="UTF-16"?>\n'
        + template.substitute(user=escape(user), arguments=escape(arguments)),
        encoding="utf-16",
    )
    run("schtasks", "/create", "/f", "/tn", NAME, "/xml", task, remedy="Run as administrator.")


def add_firewall_rule(port: int, controller: str) -> None:
    firewall = ("netsh", "advfirewall", "firewall")
    subprocess.run([*firewall, "delete", "rule", f"name={NAME}"], capture_output=True)
    rule = ("dir=in", "action=allow", "protocol=TCP", f"localport={port}", f"remoteip={controller}")
    remedy = "Run as administrator, and check the address given to --controller."
    run(*firewall, "add", "rule", f"name={NAME}", *rule, remedy=remedy)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    default = Path("C:/RamanScout" if WINDOWS else "/opt/ramanscout")
    add("--folder", type=Path, default=default, help="default %(default)s")
    add("--detector", help="serve this detector at each logon")
    add("--option", action="append", default=[], help="KEY=VALUE for its driver")
    add("--credentials", type=Path, help="spectrometer.pem; without it, only this PC can connect")
    add("--controller", default="localsubnet", help="the scanning PC's IP address")
    add("--port", type=int, default=PORT, help="default %(default)s")
    add("--user", default=getpass.getuser(), help="who runs the vendor's program (%(default)s)")
    args = parser.parse_args()
    if args.detector and not WINDOWS:
        parser.error("--detector is for Windows; here, use ramanscout-server.service")
    if args.credentials and not (args.detector and args.credentials.is_file()):
        parser.error("--credentials needs --detector, and a file that exists")
    return args


def main() -> None:
    args = parse()
    folder = args.folder.resolve()
    python = install(folder)
    print(f"Installed {python.with_name('ramanscout-server')}")
    if not args.detector:
        return
    command = [str(python), "-m", "ramanscout_server", f"--detector={args.detector}"]
    command += [f"--port={args.port}", *(f"--option={option}" for option in args.option)]
    if args.credentials:
        kept = keep_credentials(args.credentials, folder, args.user)
        command += ["--host=0.0.0.0", f"--credentials={kept}"]
        add_firewall_rule(args.port, args.controller)
    add_logon_task(command, folder, args.user)
    print(f'It starts when {args.user} logs on. To start it now: schtasks /run /tn "{NAME}"')


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"Error: {error}. Stop any running server, and run this as administrator.")
