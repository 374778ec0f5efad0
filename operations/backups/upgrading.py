"""Bringing an older database up to this version, with a backup to go back to."""

from django.utils import timezone

from jarvis_project import config
from operations.backups import contents, making
from orchestration import schema

KEPT = 3


def upgrade() -> str:
    """Returns where the backup is. A failure changes nothing, so a service that keeps trying piles up no backups."""
    folder = config.home_folder(contents.BACKUPS)
    backup = folder / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.tar.gz"
    making.make(backup)
    with schema.all_or_nothing():
        try:
            schema.migrate()
        except Exception:
            backup.unlink()
            raise
    earlier = sorted(set(folder.glob("before-upgrade-*.tar.gz")) - {backup}, reverse=True)
    for old in (*earlier[KEPT - 1 :], *folder.glob(".jarvis-*.partial")):
        old.unlink()
    return str(backup)
