from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("assistant", "0012_keep_superseded_texts")]

    operations = [
        migrations.RemoveField(model_name="forgotten", name="digests"),
        migrations.RemoveField(model_name="memory", name="replaces"),
    ]
