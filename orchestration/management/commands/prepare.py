from typing import Any

from django.core.management import BaseCommand, CommandParser, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from orchestration.actions import accounts, catalog

NOT_READY = "The database is not migrated. Start this version of Jarvis on the server, or check JARVIS_DATABASE_URL."


class Command(BaseCommand):
    help = "Make the database ready for work: migrate it, and add the roles and the owner."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--check", action="store_true", help="change nothing, and fail unless it is ready")

    def handle(self, *args: Any, check: bool, **options: Any) -> None:
        connection.settings_dict["OPTIONS"].pop("pool", None)  # a pool would say only that it timed out, and not why
        try:
            executor = MigrationExecutor(connection)
            behind = executor.migration_plan(executor.loader.graph.leaf_nodes())
            if behind and check:
                raise SystemExit(NOT_READY)
            if behind:
                call_command("migrate", verbosity=0, skip_checks=True)
            if not check:
                catalog.seed_roles()
                accounts.ensure_owner()
        except DatabaseError as error:
            fix = "Check JARVIS_DATABASE_URL" if connection.vendor != "sqlite" else "Check the disk and JARVIS_HOME"
            raise SystemExit(f"Cannot use the database: {' '.join(str(error).split())}. {fix}.") from None
