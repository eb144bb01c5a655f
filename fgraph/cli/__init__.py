"""The `fgraph` command. Each subcommand is a module with `add_options` and `run`."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from fgraph import __version__
from fgraph.cli import bounds, combine, compare, demo, ksets, plan, play
from fgraph.cli.display import counted, printable, show
from fgraph.cli.messages import UsageError, explained
from fgraph.cli.outputs import check_outputs, write_outputs
from fgraph.programs.result import ConvergenceError

COMMANDS = {
    "demo": demo,
    "bounds": bounds,
    "play": play,
    "combine": combine,
    "ksets": ksets,
    "compare": compare,
    "plan": plan,
}

_ABOUT = """\
Regret bounds and learners for online learning with late feedback.
A feedback graph says which rounds' losses each round may see."""
_EXAMPLES = """\
examples:
  fgraph demo
  fgraph bounds --delayed 10 --rounds 1000 --actions 2
  fgraph play --losses losses.csv --batched 50
  fgraph bounds --help"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, by default the process's own, and return its exit status."""
    if arguments is None:
        _set_up_process()
    try:
        status = _run(list(sys.argv[1:] if arguments is None else arguments))
        print(end="", flush=True)  # so that a closed pipe fails here, and not as Python exits
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits
        return 141
    except UsageError as error:
        return _complain(str(error), 2)
    except (ValueError, TypeError, OverflowError, OSError, MemoryError, ConvergenceError) as error:
        return _complain(explained(error), 1)
    return status


def _set_up_process() -> None:
    if sys.stderr is None or not sys.stderr.isatty():
        os.environ.setdefault("FGRAPH_PROGRESS", "0")  # a bar would litter a log
    # Searching numba's and pandas' modules for garbage, as they load and again at exit, outweighs a small solve.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["play"] and any(each.partition("=")[0] == "--forecasts" for each in arguments):
        arguments[0] = "combine"
    try:
        options = _parser().parse_args(arguments, argparse.Namespace(left_out={}))
    except SystemExit:  # after --help or --version
        return 0
    check_outputs(options)
    answer = COMMANDS[options.command].run(options)
    for file, rows in options.left_out.items():
        answer.data.setdefault("left_out", {})[file] = len(rows)
        answer.lines.insert(0, f"{file}: left out {counted(len(rows), 'row')} with no start or an earlier end")
    try:
        write_outputs(answer, options)
    finally:
        show(answer, options.json)  # a file that cannot be written must not cost the result
    return 0 if answer.failure is None else _complain(answer.failure, 1)


def _complain(message: str, status: int) -> int:
    if sys.stderr is not None:  # or print would fall back on standard output
        print(f"fgraph: {printable(message)}", file=sys.stderr)
    return status


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="fgraph", description=_ABOUT, epilog=_EXAMPLES)
    parser.add_argument("--version", action="version", version=f"fgraph {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")
    for name, module in COMMANDS.items():
        summary = module.DESCRIPTION.partition("\n")[0]
        module.add_options(
            commands.add_parser(
                name,
                help=summary,
                usage=f"fgraph {name} {module.USAGE}",
                prog=f"fgraph {name}",
                description=module.DESCRIPTION,
                epilog=f"examples:\n{module.EXAMPLES}",
            )
        )
    return parser
