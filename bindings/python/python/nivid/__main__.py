"""`python -m nivid`: the commands that look after a store."""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

from . import NividError, open

_FLAGS_IN_A_MESSAGE = re.compile(
    "`(above|above_all|all_new|force|gone|key|new|new_keys|nothing_lost|skip)`"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # The message quotes arguments, and a URL may hold a password.
        super().error("only --store takes a URL" if "://" in message else message)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="python -m nivid", description="Looks after a store of Nivid's.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        flags = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        flags.add_argument("--config", metavar="FILE", help="the settings")
        flags.add_argument("--store", metavar="URL", help="in place of the store in the settings")
        return flags

    command("init", "Create the store, once")
    command("status", "Show the store and its generators")

    raise_ = command("raise", "Keep new IDs above existing ones")
    raise_.add_argument("name", metavar="NAME", help="the generator")
    raise_.add_argument("--above", metavar="ID", required=True, help="the latest ID that exists")
    raise_.add_argument("--force", action="store_true", help="even if it looks like a mistake")

    recover = command("recover", "Say why the store is paused, or end the pause in one way")
    recover.add_argument("--skip", metavar="N", type=int, help="each count goes on N higher")
    recover.add_argument("--nothing-lost", action="store_true", help="it was a false alarm")
    recover.add_argument("--new", metavar="NAME", help="this generator was never used")
    recover.add_argument("--new-keys", metavar="NAME", help="its keys without a record are new")
    recover.add_argument("--all-new", action="store_true", help="all without a record are new")

    for flags in (raise_, recover):
        flags.add_argument("--key", default=..., help="only this key")
        flags.add_argument(
            "--gone", metavar="HOLDER", action="append", default=[], help="a process that is dead"
        )
    return parser


def _outline(label: str, value: object, indent: str = "") -> Iterator[str]:
    """Without what is absent or empty."""
    if isinstance(value, dict):
        yield indent + label
        for name, inner in value.items():
            yield from _outline(f"{name}:", inner, indent + "  ")
    elif isinstance(value, list):
        yield from [indent + label] if value else []
        for item in value:
            yield from _outline("-", item, indent + "  ")
    elif value is not None:
        yield f"{indent}{label} {json.dumps(value) if isinstance(value, bool) else value}"


def _run(command: str, config: str | None, store: str | None, **flags: Any) -> bool:
    """Whether something needs attention."""
    with open(config, store=store) as ids:
        if command == "init":
            print(f"store_id = {json.dumps(ids.init())}")
            return False
        if command == "status":
            answer = ids.status()
        else:
            answer = ids.raise_(**flags) if command == "raise" else ids.recover(**flags)
    for name, value in answer.items():
        for line in _outline(f"{name}:", value):
            print(line)
    return bool(answer["findings"] if command == "status" else answer.get("needs_action"))


def main() -> int:
    """Gives 1 after a failure or if something needs attention, and 2 after bad input."""
    parser = _parser()
    arguments = vars(parser.parse_args())
    if any("://" in str(value) for name, value in arguments.items() if name != "store"):
        parser.error("://")
    try:
        return int(_run(**arguments))
    except NividError as error:
        message = _FLAGS_IN_A_MESSAGE.sub(lambda it: "--" + it[1].replace("_", "-"), str(error))
        print(f"error: {message}", file=sys.stderr)
        return 2 if error.kind in ("invalid-input", "unknown-generator") else 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
