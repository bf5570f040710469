"""What the Django fields and the SQLAlchemy default share."""

from typing import TypeVar

from ._errors import invalid

_Id = TypeVar("_Id")


def fitted(new_id: _Id, length: int | None, column: object) -> _Id:
    """Refuses text that is too long. A database may cut it short, and so make two IDs equal."""
    if isinstance(new_id, str) and length is not None and len(new_id) > length:
        raise invalid(
            f"the ID {new_id!r} has {len(new_id)} characters, and {column} holds {length}; "
            "make that column longer"
        )
    return new_id
