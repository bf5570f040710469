"""A column default for SQLAlchemy 2."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from sqlalchemy import Insert, TableClause
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.util import await_only

from ._arguments import generator_name
from ._errors import invalid
from ._nivid import Nivid

__all__ = ["next_id"]

_CALLS = {int: "next_int", str: "next", UUID: "next_uuid"}


def next_id(ids: Nivid, generator: str, *, key: str | None = None) -> Callable[[Any], Any]:
    """A `default` that gives each inserted row an ID of the column's type.

    `key` names the column of the same table that has the row's shard key or tenant. The generator
    is opened at the first insert.
    """
    generator_name(generator)

    def default(context: DefaultExecutionContext) -> Any:
        statement = context.compiled and context.compiled.statement
        if not isinstance(statement, Insert) or statement.select is not None:
            raise invalid(
                "this statement would give all its rows the same ID; select the rows, and insert "
                "them as values"
            )
        column: Any = context.current_column
        call = _CALLS.get(_python_type(column.type))
        if call is None:
            raise invalid(f"{column.type!r} cannot hold an ID; use BigInteger, String or Uuid")
        arguments = () if key is None else (_key_of(context, statement.table, key),)
        if not context.dialect.is_async:
            return getattr(ids.generator(generator), call)(*arguments)
        opened = await_only(ids.generator_async(generator))
        return await_only(getattr(opened, f"{call}_async")(*arguments))

    return default


def _python_type(column_type: Any) -> type:
    try:
        return column_type.python_type  # type: ignore[no-any-return]
    except NotImplementedError:
        return object


def _key_of(context: DefaultExecutionContext, table: TableClause, name: str) -> Any:
    """As the column will hold it, so that "007" for an integer column is the key 7."""
    if name not in table.columns:
        raise invalid(f"the key {name!r} is no column of {table.name}; name one that is")
    value = context.get_current_parameters().get(name)  # type: ignore[no-untyped-call]
    if value is None:
        raise invalid(f"the key {table.name}.{name} is empty; give it a plain value")
    if isinstance(value, str) and _python_type(table.columns[name].type) is int:
        return int(value)
    return str(value) if isinstance(value, UUID) else value
