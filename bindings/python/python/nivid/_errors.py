"""The one exception of Nivid's own."""

from typing import Any


class NividError(Exception):
    """A call failed. Its text starts with the kind, and ends with what to do."""

    # The native module must run no Python code as it raises one, so there is no `__init__`.
    args: tuple[str, str, float | None, str | None, list[Any] | None]

    @property
    def kind(self) -> str:
        """What went wrong, such as `clock-behind`. Later versions may add kinds."""
        return self.args[0]

    @property
    def message(self) -> str:
        """The text without the kind."""
        return self.args[1]

    @property
    def retry_after(self) -> float | None:
        """The seconds to wait before trying again, or None if someone has to act first."""
        return self.args[2]

    @property
    def remedy(self) -> str | None:
        """The remedy alone, if it involves an argument or a command."""
        return self.args[3]

    @property
    def taken(self) -> list[Any]:
        """After a batch has failed, the IDs that it had got. They can be used."""
        return self.args[4] or []

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


def plain_error(kind: str, message: str) -> NividError:
    return NividError(kind, message, None, None, None)


def invalid(message: str) -> NividError:
    return plain_error("invalid-input", message)
