from django.db import migrations, models


def mark(apps, schema_editor):
    chores = apps.get_model("orchestration", "Run").objects.exclude(chore="")
    held = apps.get_model("orchestration", "Conversation").objects.filter(pk__in=chores.values("conversation"))
    held.update(chore=models.Subquery(chores.filter(conversation=models.OuterRef("pk")).values("chore")[:1]))


class Migration(migrations.Migration):
    dependencies = [("orchestration", "0004_local_runs_and_lists_without_chores")]

    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
