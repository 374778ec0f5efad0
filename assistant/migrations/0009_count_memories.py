from django.db import migrations


def count_memories(apps, schema_editor):
    tally, tallies = apps.get_model("assistant", "Tally"), {}
    for user, layer, text in apps.get_model("assistant", "Memory").objects.values_list("user", "layer", "text"):
        row = tallies.setdefault((user, layer), tally(user_id=user, layer=layer))
        row.count, row.size = row.count + 1, row.size + len(text.encode())
    tally.objects.bulk_create(tallies.values())


class Migration(migrations.Migration):
    dependencies = [("assistant", "0008_memory_tally_and_local_rows")]

    operations = [migrations.RunPython(count_memories, migrations.RunPython.noop)]
