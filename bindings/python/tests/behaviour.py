"""Answers the calls of bindings/tests/behaviour.txt, which describes them."""

import sys
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone

import nivid


def join(parts: Iterable[object]) -> str:
    return " ".join(map(spell, parts))


def spell(value: object) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return str(value).lower()
        case list() | tuple():
            return join(value)
        case nivid.Decoded():
            ms = value.time and (value.time - time("0")) // timedelta(milliseconds=1)
            return join([value.id, ms, *(f"{name}={it}" for name, it in value.fields.items())])
        case nivid.Destination():
            return "/".join(map(spell, [value.shard, value.database, value.table]))
    return str(value)


def time(unix_ms: str) -> datetime:
    return datetime.fromtimestamp(0, timezone.utc) + timedelta(milliseconds=int(unix_ms))


class Runner:
    ids: nivid.Nivid
    generators: dict[str, nivid.Generator]

    def answer(self, words: list[str]) -> object:
        match words:
            case ["open", path]:
                self.ids, self.generators = nivid.open(path), {}
            case ["init"]:
                self.ids.init()
            case ["close"]:
                self.ids.close()
            case ["raise", name, above]:
                self.ids.raise_(name, above)
            case ["raise", name, above, key]:
                self.ids.raise_(name, above, key=key)
            case _:
                return self.value(words)
        return "ok"

    def value(self, words: list[str]) -> object:
        match words:
            case ["names"]:
                return self.ids.generator_names()
            case ["decode-any", id]:
                return self.ids.decode(id)
            case ["route", name, id]:
                return self.ids.shards(name).route(id)
            case ["route-int", name, id]:
                return self.ids.shards(name).route(int(id))
            case ["route-key", name, key]:
                return self.ids.shards(name).route_key(key)
            case ["between", name, start, end]:
                return self.ids.shards(name).between(time(start), time(end))
            case ["all", name]:
                return self.ids.shards(name).all()
            case ["encode", name, id]:
                return self.ids.public_ids(name).encode(int(id))
            case ["reveal", name, text]:
                return self.ids.public_ids(name).decode(text)
        call, name, *arguments = words
        if name not in self.generators:
            self.generators[name] = self.ids.generator(name)
        return ask(self.generators[name], [call, *arguments])


def ask(generator: nivid.Generator, words: list[str]) -> object:
    match words:
        case ["describe"]:
            return generator.name, generator.kind, generator.is_integer, generator.needs_key
        case ["repeats"]:
            return generator.repeats_across_keys
        case ["health"]:
            health = generator.health()
            return health and health.can_issue
        case ["int", *keys]:
            return generator.next_int(*keys)
        case ["int-for-int", key]:
            return generator.next_int(key=int(key))
        case ["text", *keys]:
            return generator.next(*keys)
        case ["uuid"]:
            return generator.next_uuid()
        case ["ints", count, *keys]:
            return generator.take_ints(int(count), *keys)
        case ["texts", count, *keys]:
            return generator.take(int(count), *keys)
        case ["decode", id]:
            return generator.decode(id)
        case ["decode-int", id]:
            return generator.decode(int(id))
        case ["make", unix_ms, *fields]:
            pairs = (field.split("=") for field in fields)
            return generator.make(time(unix_ms), {name: int(value) for name, value in pairs})
        case ["range", start, end]:
            return generator.range(time(start), time(end))
    raise ValueError(words)


runner = Runner()
for line in sys.stdin.buffer:
    try:
        answer = runner.answer(line.decode().removesuffix("\n").split("\t"))
    except nivid.NividError as error:
        answer = ["!", error.kind, *error.taken]
    sys.stdout.buffer.write(f"{spell(answer)}\n".encode())
    sys.stdout.flush()
