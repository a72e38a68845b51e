"""Opening a database, and the two kinds of transaction."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Lock

from pydantic_core import from_json
from sqlalchemy import URL, Connection, create_engine, event, exc, inspect, make_url

from study.errors import InputError
from study.store.schema import REVISION

URL_VARIABLE = "SAGEADVICE_DATABASE_URL"
DEFAULT_FILE = Path("data", "study.sqlite")
MIGRATIONS = Path(__file__).parents[2] / "migrations"
MIGRATION_LOCK = 0x5A6E
WAIT_S = 30
DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Unavailable(InputError):
    """The database failed, so the transaction must not be acknowledged. It is safe to retry."""


def database_url(folder: Path | None, given: str | None = None) -> URL:
    """Pick the database: the one given, the environment's, or the study folder's own."""
    written = given or os.environ.get(URL_VARIABLE)
    if not written:
        if folder is None:
            raise InputError(f"No database is named. Give --database or set {URL_VARIABLE}.")
        return URL.create("sqlite", database=str((folder / DEFAULT_FILE).resolve()))
    forms = "Write it as sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."
    try:
        url = make_url(written)
    except (exc.ArgumentError, ValueError):
        raise InputError(f"The database URL cannot be read. {forms}") from None
    if "@" in (url.host or ""):
        raise InputError("The database URL has two @ signs. Write the one in the password as %40.")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError(f"Answers cannot be kept in {shown(url)}. {forms}")
    return url.set(database=str(Path(url.database or "").resolve()))


def shown(url: URL) -> str:
    """Name a database without its password, wherever in the URL that is."""
    if url.get_backend_name() == "sqlite":
        return url.database or "memory"
    plain = url.set(drivername=url.get_backend_name())
    return str(plain.difference_update_query([key for key in url.query if "password" in key]))


class Database:
    """An open database at the current revision. Only `create=True` may start an empty one."""

    def __init__(self, url: URL, *, create: bool = False) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.name = shown(url)
        if self.is_sqlite:
            self.require_file(create)
        self.engine = create_engine(
            url,
            connect_args={"timeout" if self.is_sqlite else "connect_timeout": WAIT_S},
            pool_pre_ping=not self.is_sqlite,
            # Faster than `json`, and it shares the few words that a server's many plans repeat.
            json_deserializer=from_json,
            hide_parameters=True,  # tokens and recruiter IDs must not reach a log
        )
        # SQLite's own wait is a sleep and a poll, so this process's writers queue here instead.
        self.write_turn: AbstractContextManager[object] = (
            Lock() if self.is_sqlite else nullcontext()
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", make_durable)
        try:
            self.migrate(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            # Later lines can quote a row's values.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            if getattr(getattr(error, "orig", None), "sqlite_errorname", None) in DAMAGED:
                cause += ". Move it aside, and `sageadvice restore` a backup."
            raise Unavailable(f"The database {self.name} failed: {cause}") from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Read from one snapshot, without holding up writers."""
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Write all or nothing. It is on disk once the block ends."""
        with self.write_turn, self.connect() as connection:
            if self.is_sqlite:
                # A transaction that starts as a reader fails, rather than waits, when it writes.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def require_file(self, create: bool) -> None:
        path = Path(self.name)
        if path.exists():
            return
        if not create:
            raise InputError(f"There is no database at {path}. `serve` or `simulate` starts one.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)  # it will hold secrets and recruiter IDs

    def migrate(self, create: bool) -> None:
        with self.reading() as connection:
            found = None
            if inspect(connection).has_table("alembic_version"):
                found = connection.exec_driver_sql("SELECT * FROM alembic_version").scalar()
        if found is None and not create:
            raise InputError(f"The database {self.name} holds no studies. Is it the right one?")
        if found is not None:
            refuse_newer(found, self.name)
        if self.is_sqlite:
            with self.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        if found != REVISION:
            self.upgrade()

    def upgrade(self) -> None:
        # Imported here because most starts have nothing to migrate.
        from alembic.command import upgrade
        from alembic.config import Config

        with self.writing() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            upgrade(config, "head")


def refuse_newer(revision: str, name: str) -> None:
    if revision > REVISION:
        raise InputError(
            f"The database {name} was written by a newer sageadvice, and was left "
            "untouched. Upgrade sageadvice to open it."
        )


def make_durable(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves
    for pragma in ("synchronous=FULL", "fullfsync=ON", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
