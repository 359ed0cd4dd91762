"""Queries whose SQL is built once.

The ORM takes ten times longer to build a small query than the database takes to answer it. A function decorated here
runs once, with placeholders for its arguments, so it may pass them to the ORM but must not branch or compute on them,
and none may be None. Only SQL is kept: every call reads the database.
"""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model, QuerySet, Value
from django.db.models.query import ModelIterable, get_related_populators  # type: ignore[attr-defined]
from django.db.models.sql import Query, UpdateQuery

P = ParamSpec("P")
R = TypeVar("R")

Update = tuple[QuerySet[Any], dict[str, Any]]
"""Rows of one table, and the arguments that `update` would take."""


def select(build: Callable[P, QuerySet[Any, R]]) -> Callable[P, list[R]]:
    """For a queryset of models, with or without `select_related`, or a `values_list` of tuples."""
    return _prepare(build, _Select)


def update(build: Callable[P, Update]) -> Callable[P, int]:
    """The decorated function returns how many rows it changed."""
    return _prepare(build, _Update)


def insert(row: Model) -> None:
    """Save a new row whose automatic primary key is not needed. No signal is sent."""
    sql, fields = _insert_statement(type(row))
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        cursor.execute(sql, [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields])


@cache
def _insert_statement(model: type[Model]) -> tuple[str, list["Field[Any, Any]"]]:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [field for field in model._meta.fields if not field.primary_key]
    columns, values = ", ".join(quote(field.column or "") for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({values})", fields


def _prepare(build: Callable[..., Any], kind: "type[_Select | _Update]") -> Callable[..., Any]:
    names = list(inspect.signature(build).parameters)
    statement = None

    @wraps(build)
    def run(*args: Any, **kwargs: Any) -> Any:
        nonlocal statement
        values = dict(zip(names, args, strict=False), **kwargs)
        statement = statement or kind(build(**{name: _Placeholder(name, value) for name, value in values.items()}))
        return statement.run(values)

    return run


class _Placeholder(Value):
    """Takes its type from an example value, and stands for itself among the compiled parameters."""

    def __init__(self, name: str, example: object) -> None:
        super().__init__("" if isinstance(example, str) else example)  # Keeps no one's text.
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


class _Statement:
    def __init__(self, query: Query) -> None:
        self.compiler: Any = query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.params = self.compiler.as_sql()

    def execute(self, values: dict[str, Any], read: Callable[[Any], R]) -> R:
        connection = connections[DEFAULT_DB_ALIAS]
        params = [
            param.output_field.get_db_prep_value(values[param.name], connection)
            if isinstance(param, _Placeholder)
            else param
            for param in self.params
        ]
        with connection.cursor() as cursor:
            cursor.execute(self.sql, params)
            with connection.wrap_database_errors:
                return read(cursor.cursor)


class _Update(_Statement):
    def __init__(self, update: Update) -> None:
        query = update[0].query.chain(UpdateQuery)
        assert isinstance(query, UpdateQuery)
        query.add_update_values(update[1])
        super().__init__(query)

    def run(self, values: dict[str, Any]) -> int:
        return self.execute(values, lambda cursor: int(cursor.rowcount))


class _Select(_Statement):
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        super().__init__(queryset.query)
        columns = [column for column, *_ in self.compiler.select]
        self.converters = self.compiler.get_converters(columns)
        self.model = queryset.model if queryset._iterable_class is ModelIterable else None
        if self.model:
            layout = self.compiler.klass_info
            self.names = [columns[index].target.attname for index in layout["select_fields"]]
            self.relations = get_related_populators(layout, self.compiler.select, DEFAULT_DB_ALIAS)

    def run(self, values: dict[str, Any]) -> list[Any]:
        rows: Iterable[Sequence[Any]] = self.execute(values, lambda cursor: cursor.fetchall())
        if self.converters:
            rows = self.compiler.apply_converters(rows, self.converters)
        return [self._instance(self.model, row) if self.model else tuple(row) for row in rows]

    def _instance(self, model: type[Model], row: Sequence[Any]) -> Model:
        instance = model.from_db(DEFAULT_DB_ALIAS, self.names, row[: len(self.names)])
        for relation in self.relations:
            relation.populate(row, instance)
        return instance
