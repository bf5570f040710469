"""What the objects that use an open `Nivid` have in common."""

from typing import NoReturn, TypeVar

_Self = TypeVar("_Self")


class Handle:
    """A copy is the object itself. A pickle would have to carry the store's password."""

    __slots__ = ()

    def __copy__(self: _Self) -> _Self:
        return self

    def __deepcopy__(self: _Self, memo: object) -> _Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} cannot be pickled; call nivid.open in the other process, "
            "or let a forked one inherit it"
        )
