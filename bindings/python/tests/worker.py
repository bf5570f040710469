"""Prints "NAME ID" for the generators in its arguments, from two threads, until stdin ends."""

import asyncio
import os
import select
import sys
import threading
import traceback

import nivid

ids = nivid.open()


def show(name: str, taken: list[object]) -> None:
    os.write(1, "".join(f"{name} {id}\n" for id in taken).encode())


def blocking() -> None:
    while True:
        for name in sys.argv[1:]:
            generator = ids.generator(name)
            show(name, [generator.next(), *generator.take(5)])
            if generator.is_integer:
                show(name, [generator.next_int(), *generator.take_ints(5)])
        # Under libfaketime, `time.sleep` fails.
        select.select([], [], [], 0.002)


async def awaiting() -> None:
    while True:
        for name in sys.argv[1:]:
            generator = await ids.generator_async(name)
            show(name, [await generator.next_async(), *await generator.take_async(5)])
        await asyncio.sleep(0.002)


def fail(failure: threading.ExceptHookArgs) -> None:
    traceback.print_exception(failure.exc_value)
    os._exit(1)


threading.excepthook = fail
threading.Thread(target=blocking, daemon=True).start()
threading.Thread(target=asyncio.run, args=[awaiting()], daemon=True).start()
sys.stdin.read()
