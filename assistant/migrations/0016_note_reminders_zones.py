from django.conf import settings
from django.db import migrations
from django.utils import timezone

from jarvis_project import config


def note_zones(apps, schema_editor):
    repeats = apps.get_model("assistant", "Reminder").objects.exclude(cron="")
    default = config.current().timezone or settings.TIME_ZONE
    for user, zone in apps.get_model("orchestration", "Profile").objects.values_list("user", "timezone"):
        repeats.filter(user=user).update(zone=zone or default, counted_from=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("assistant", "0015_reminder_timing")]

    operations = [migrations.RunPython(note_zones, migrations.RunPython.noop)]
