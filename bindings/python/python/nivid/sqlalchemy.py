"""A column default for SQLAlchemy 2."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from sqlalchemy import BindParameter, Column, Insert, Uuid
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.util import await_only

from ._arguments import generator_name
from ._columns import fitted, suited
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
        # The later rows of a `values([...])` have a stand-in for the column.
        column: Any = getattr(context.current_column, "original", context.current_column)
        call = _CALLS.get(_python_type(column.type))
        if call is None:
            raise invalid(f"{column.type!r} cannot hold an ID; use BigInteger, String or Uuid")
        arguments = () if key is None else (_key_of(context, statement, key),)
        is_unique = column.unique or (column.primary_key and len(column.table.primary_key) == 1)
        if context.dialect.is_async:
            opened = suited(await_only(ids.generator_async(generator)), is_unique, column)
            new_id = await_only(getattr(opened, f"{call}_async")(*arguments))
        else:
            new_id = getattr(suited(ids.generator(generator), is_unique, column), call)(*arguments)
        return fitted(new_id, getattr(column.type, "length", None), column)

    return default


def _python_type(column_type: Any) -> type:
    try:
        return column_type.python_type  # type: ignore[no-any-return]
    except NotImplementedError:
        return object


def _key_of(context: DefaultExecutionContext, statement: Insert, name: str) -> Any:
    """As the column will hold it, so that "007" for an integer column is the key 7."""
    table = statement.table
    if name not in table.columns:
        raise invalid(f"the key {name!r} is no column of {table.name}; name one that is")
    value = None if _is_computed(statement, name) else _value_in_row(context, name)
    if value is None:
        raise invalid(f"the key {table.name}.{name} is empty; give it a plain value")
    if isinstance(value, str) and _python_type(table.columns[name].type) is int:
        return int(value)
    if isinstance(value, str) and isinstance(table.columns[name].type, Uuid):
        value = UUID(value)
    return str(value) if isinstance(value, UUID) else value


def _is_computed(statement: Insert, name: str) -> bool:
    """In `lower(bindparam(name))`, the parameter with the column's name is not what it holds."""
    return any(
        getattr(column, "key", column) == name and not isinstance(value, BindParameter)
        for column, value in (statement._values or {}).items()
    )


def _value_in_row(context: DefaultExecutionContext, name: str) -> Any:
    """`get_current_parameters` fails on a `values([...])` that names columns by their objects."""
    values, column = context.current_parameters or {}, context.current_column
    if isinstance(column, Column):
        return values.get(name, values.get(f"{name}_m0"))
    # Each later row has a stand-in for the column, which counts from the second row.
    later: Any = column
    return values.get(f"{name}_m{later.index + 1}")
