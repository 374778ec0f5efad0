from typing import Any

from django.core.management import BaseCommand, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from orchestration.actions import accounts, catalog


class Command(BaseCommand):
    help = "Make the database ready for work: migrate it, and add the roles and the owner."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        connection.settings_dict["OPTIONS"].pop("pool", None)  # a pool would say only that it timed out, and not why
        try:
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, skip_checks=True)
            catalog.seed_roles()
            accounts.ensure_owner()
        except DatabaseError as error:
            fix = "Check JARVIS_DATABASE_URL" if connection.vendor != "sqlite" else "Check the disk and JARVIS_HOME"
            raise SystemExit(f"Cannot use the database: {' '.join(str(error).split())}. {fix}.") from None
