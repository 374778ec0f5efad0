"""PostgreSQL with a pool that is whole again a moment after the server restarts."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    pool: ConnectionPool | None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """The pool's own check pauses after each dead connection, twice as long each time, and they all die at once."""
        while True:
            connection = super().get_new_connection(conn_params)
            try:
                ConnectionPool.check_connection(connection)
            except psycopg.OperationalError:
                if not self.pool:
                    raise
                self.pool.putconn(connection)
            else:
                return connection
