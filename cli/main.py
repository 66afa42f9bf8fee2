"""This module parses the command line. A command is imported late, so that `--help` is quick."""

import argparse
import io
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..data.errors import InputError
from .importing import import_for_good
from .stopping import Terminated, stopping_on_sigterm


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status.

    That is 2 for a faulty input, 130 after Ctrl+C and 143 after SIGTERM.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write redirected output in a code page that lacks → and σ.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = vars(_parser().parse_args(arguments))
    command = options.pop("command")
    try:
        with stopping_on_sigterm():
            getattr(import_for_good(f".{command}"), command)(**options)
    except InputError as error:
        print(f"regulens: {error}", file=sys.stderr)
        return 2
    except Terminated:
        return 143
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="regulens", description="Read the regulatory code of a genome."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    serve = command("serve", "Open the dashboard on a project, or on the simulated demo.")
    serve.add_argument("project", nargs="?", type=Path, metavar="PROJECT.toml")
    serve.add_argument("--port", type=int, help="default: 5006, or any free port if that is taken")
    serve.add_argument("--address", default="127.0.0.1", help="default: this machine only")
    serve.add_argument(
        "--data-dir", type=Path, metavar="DIR", help="a folder whose files visitors may pick"
    )
    serve.add_argument("--no-show", dest="show", action="store_false", help="open no browser")
    serve.add_argument(
        "--no-token",
        dest="needs_token",
        action="store_false",
        help="let in anyone who can reach it",
    )
    serve.add_argument(
        "--prefix", default="", metavar="PATH", help="the path under which a proxy passes it on"
    )
    serve.add_argument(
        "--memory", type=float, metavar="GB", help="the budget that all visitors' jobs share"
    )

    run = command("run", "Run a project's analyses and write their tables.")
    run.add_argument("project", type=Path, metavar="PROJECT.toml")
    run.add_argument("--out", type=Path, required=True, metavar="DIR")
    run.add_argument("--only", action="append", metavar="ANALYSIS")
    run.add_argument(
        "--set", action="append", default=[], dest="changes", metavar="ANALYSIS.SETTING=VALUE"
    )
    run.add_argument(
        "--workers", type=partial(_whole_number, 1), metavar="N", help="threads; default: all cores"
    )
    run.add_argument("--scheduler", metavar="ADDRESS", help="a Dask cluster: tcp://HOST:PORT")
    run.add_argument(
        "--no-report", dest="wants_report", action="store_false", help="write no report.html"
    )

    check = command("check", "Read every input; report sizes, matched ids and dropped rows.")
    check.add_argument("project", type=Path, metavar="PROJECT.toml")

    pack = command("pack", "Write a project and all of its inputs as one zip that opens anywhere.")
    pack.add_argument("project", type=Path, metavar="PROJECT.toml")
    pack.add_argument("out", type=Path, metavar="OUT.zip")

    demo = command("demo", "Write the simulated demo study as ordinary files.")
    demo.add_argument("folder", type=Path, metavar="DIR")
    demo.add_argument(
        "--seed", type=partial(_whole_number, 0), default=0, metavar="N", help="another organism"
    )

    example = command("example", "Download a real study and write its project file.")
    example.add_argument("name", nargs="?", metavar="NAME", help="without one, they are listed")
    example.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="default: NAME")
    example.add_argument(
        "--mirror", metavar="URL", help="a copy at URL/NAME/FILE; default: $REGULENS_MIRROR"
    )
    return parser


def _whole_number(minimum: int, text: str) -> int:
    if not text.isdecimal() or int(text) < minimum:
        raise argparse.ArgumentTypeError(f"expected a whole number from {minimum}, not '{text}'")
    return int(text)
