"""How the databases differ, beyond the spelling that sqlglot takes care of."""

import unicodedata
from dataclasses import dataclass
from typing import Literal, NamedTuple

from honam.errors import InputError, quoted
from honam.export.options import Dialect

BIGQUERY_NAME_CATEGORIES = ("L", "N", "M", "Pc", "Pd")  # Unicode's letters, numbers, marks, underscores and dashes
BIGQUERY_NAME_SYMBOLS = " &%=+:'<>#|"


class TypeNames(NamedTuple):
    """As the database's `TYPEOF` gives them."""

    single: str
    double: str
    integers: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Engine:
    """One database.

    Attributes:
        dialect: Its name in sqlglot.
        title: Its name in prose.
        max_name_bytes: The longest column name.
        max_columns: The most columns in one SELECT.
        max_characters: The longest statement.
        ignores_name_case: Whether quoted names that differ only by letter case are one name.
        has_booleans: False where a Boolean is stored as 0 or 1.
        has_lateral_names: Whether a column can name an earlier one of its own SELECT, and not compute it again.
            Formulas then take one step. Spark gives up on a statement of more than about 25.
        needs_exponent: Whether a number with no exponent is a decimal, which may overflow or be rounded twice.
        text_type: The type that holds any text, where sqlglot's choice does not.
        collation: One that compares text exactly, where a column's own may not. Spark's cast to text drops it.
        type_names: Where a column has one type, which a query can ask for.
        packed_type: Where there are no arrays, the type of a table that is packed into fixed-width text.
        barrier: The clause that stops a step from being merged into the next. Merging would copy a column's whole
            expression to each place that names it, and so multiply the query's size at every step. Spark does that
            to an outer WHERE, which it pushes down through anything but the columns of a generator such as INLINE.
    """

    dialect: Dialect
    title: str
    max_name_bytes: int | None = None
    max_columns: int | None = None
    max_characters: int | None = None
    ignores_name_case: bool = True
    has_booleans: bool = True
    has_lateral_names: bool = False
    needs_exponent: bool = False
    text_type: str | None = None
    collation: str | None = None
    type_names: TypeNames | None = None
    packed_type: str | None = None
    barrier: Literal["OFFSET 0", "LIMIT -1 OFFSET 0", "TOP", "INLINE"] | None = None

    @property
    def knows_floats(self) -> bool:
        """Whether a query can tell a float from text that spells one."""
        return self.dialect not in ("snowflake", "bigquery")

    def column_name(self, name: str) -> str:
        """The nearest name that a column can have."""
        if self.dialect == "bigquery":
            name = "".join(character if _bigquery_allows(character) else "_" for character in name)
        return name.encode()[: self.max_name_bytes].decode(errors="ignore")

    def name_key(self, name: str) -> str:
        """Equal for two legal names that the database takes as one."""
        return name.casefold() if self.ignores_name_case else name


def _bigquery_allows(character: str) -> bool:
    return character in BIGQUERY_NAME_SYMBOLS or unicodedata.category(character).startswith(BIGQUERY_NAME_CATEGORIES)


ENGINES = (
    Engine(
        dialect="postgres",
        title="PostgreSQL",
        max_name_bytes=63,
        max_columns=1664,
        ignores_name_case=False,
        collation='"C"',
        type_names=TypeNames("real", "double precision", ("integer", "bigint")),
        barrier="OFFSET 0",
    ),
    Engine(
        dialect="sqlite",
        title="SQLite",
        max_columns=2000,
        has_booleans=False,
        packed_type="BLOB",  # SUBSTRING goes straight to a place in a blob, but walks through text
        barrier="LIMIT -1 OFFSET 0",
    ),
    Engine(
        dialect="duckdb",
        title="DuckDB",
        needs_exponent=True,
        collation='"C"',
        type_names=TypeNames("FLOAT", "DOUBLE", ("INTEGER", "BIGINT")),
    ),
    Engine(dialect="snowflake", title="Snowflake", max_name_bytes=255, ignores_name_case=False, collation="''"),
    Engine(
        dialect="bigquery",
        title="BigQuery",
        max_name_bytes=300,
        max_columns=10_000,
        max_characters=1_024_000,
        collation="''",
    ),
    Engine(
        dialect="spark",
        title="Spark",
        has_lateral_names=True,
        needs_exponent=True,
        type_names=TypeNames("float", "double", ("int", "bigint")),
        barrier="INLINE",
    ),
    Engine(
        dialect="tsql",
        title="SQL Server",
        max_name_bytes=128,
        max_columns=4096,
        has_booleans=False,
        needs_exponent=True,
        text_type="NVARCHAR(MAX)",
        collation="Latin1_General_100_BIN2",
        packed_type="VARCHAR(MAX)",
        barrier="TOP",
    ),
)


def find_engine(dialect: str) -> Engine:
    """Raises `InputError` if there is no such dialect."""
    for engine in ENGINES:
        if engine.dialect == dialect:
            return engine
    choices = ", ".join(f"{engine.dialect} ({engine.title})" for engine in ENGINES)
    raise InputError("invalid_option", f"The dialect must be one of {choices}; got {quoted(dialect)}.")
