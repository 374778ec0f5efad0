from django.db import migrations

RENAMED = {"Retelling": "ClientHistory", "Pulse": "PeriodicJob", "Tally": "Counters", "Errand": "ServerCall"}


class Migration(migrations.Migration):
    """Only the classes are renamed. Their tables stay."""

    dependencies = [("orchestration", "0012_run_version")]

    operations = [
        operation
        for old, new in RENAMED.items()
        for operation in (
            migrations.AlterModelTable(old.lower(), f"orchestration_{old.lower()}"),
            migrations.RenameModel(old, new),
        )
    ]
