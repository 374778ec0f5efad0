from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.db import DatabaseError, connection

from jarvis_project import full_disk
from orchestration import schema
from orchestration.actions import accounts, catalog


class Command(BaseCommand):
    help = "Make the database ready for work: back it up and migrate it, and add the roles and the owner."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--check", action="store_true", help="change nothing, and fail unless it is ready")
        parser.add_argument("--check-not-newer", action="store_true", help="change nothing, and fail if it is newer")

    def handle(self, *args: Any, check: bool, check_not_newer: bool, **options: Any) -> None:
        schema.connect_alone()
        try:
            if check:
                schema.require_current()
            elif schema.is_newer(schema.applied()):
                raise SystemExit(schema.NEWER)
            elif not check_not_newer:
                self._migrate()
                catalog.seed_roles()
                accounts.ensure_owner()
        except DatabaseError as error:
            fix = "Check JARVIS_DATABASE_URL" if connection.vendor != "sqlite" else "Check the disk and JARVIS_HOME"
            raise _failure(error, f"Cannot use the database: {error}. {fix}.") from None

    def _migrate(self) -> None:
        steps = schema.applied()
        if not steps:
            with schema.all_or_nothing():
                schema.migrate()
        elif steps != schema.known():
            from operations.backups import upgrading  # most starts have nothing to migrate

            try:
                self.stdout.write(upgrading.upgrade())
            except Exception as error:
                fix = "The version that you had can still use it."
                raise _failure(error, f"The upgrade failed, and the database is as it was: {error!r}. {fix}") from None


def _failure(error: Exception, message: str) -> SystemExit:
    return SystemExit(full_disk.MESSAGE if full_disk.caused(error) else " ".join(message.split()))
