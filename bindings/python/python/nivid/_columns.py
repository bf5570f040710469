"""What the Django fields and the SQLAlchemy default share."""

from typing import TypeVar

from ._errors import invalid
from ._generator import Generator

_Id = TypeVar("_Id")


def suited(generator: Generator, is_unique: bool, column: object) -> Generator:
    """Refuses at the first row what would otherwise fail only when a second key comes."""
    if is_unique and generator.repeats_across_keys:
        raise invalid(
            f"{column} must be unique by itself, and {generator.name!r} gives different keys the "
            "same IDs; make it unique together with its key, or use a serial that prints {key}"
        )
    return generator


def fitted(new_id: _Id, length: int | None, column: object) -> _Id:
    """Refuses text that is too long. A database may cut it short, and so make two IDs equal."""
    if isinstance(new_id, str) and length is not None and len(new_id) > length:
        raise invalid(
            f"the ID {new_id!r} has {len(new_id)} characters, and {column} holds {length}; "
            "make that column longer"
        )
    return new_id
