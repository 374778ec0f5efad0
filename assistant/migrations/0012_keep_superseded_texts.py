from pathlib import Path

from django.db import migrations


def keep_superseded_texts(apps, schema_editor):
    """Only the text was kept, so each takes the rest from its successor, and an id that no memory will be given."""
    memories, superseded = (apps.get_model("assistant", name).objects for name in ("Memory", "Superseded"))
    memories.filter(key__startswith="fact:").update(key="")
    for new in list(memories.filter(key="").exclude(replaces="")):
        fields = {name: getattr(new, name) for name in ("user_id", "at", "source", "local_only")}
        fields |= {"text": new.replaces, "layer": "knowledge" if new.layer == "persona" else new.layer}
        spare = memories.create(**fields)
        superseded.create(id=spare.pk, successor=new, **fields)
        spare.delete()


def pass_over_what_was_forgotten(apps, schema_editor):
    """The old hashes cannot be converted, so gathering skips the requests that they guarded."""
    forgotten, progress = (apps.get_model("assistant", name).objects for name in ("Forgotten", "Progress"))
    for user, at in forgotten.values_list("user", "at"):
        progress.get_or_create(user_id=user, chore="keep_memories", defaults={"up_to": at})
        progress.filter(user=user, chore="keep_memories", up_to__lt=at).update(up_to=at)
    forgotten.all().delete()


def keep_unwatched_folders_local(apps, schema_editor):
    """What unwatching used to leave behind is not deleted by an upgrade, but no hosted model sees it again."""
    rows = {name: apps.get_model("assistant", name).objects for name in ("Memory", "Project", "Skill", "Discovery")}
    watched = list(apps.get_model("assistant", "Watch").objects.values_list("path", flat=True))
    for project in list(rows["Project"].filter(watch=None)):
        rows["Project"].filter(pk=project.pk).update(local_only=True)
        rows["Memory"].filter(user=project.user_id, key=f"project {project.pk}").update(local_only=True)
        rows["Skill"].filter(user=project.user_id, folder=project.path).update(local_only=True)
    for id, user, folder in list(rows["Discovery"].exclude(folder="").values_list("id", "user", "folder")):
        if not any(map(Path(folder).is_relative_to, watched)):
            rows["Memory"].filter(user=user, key=f"discovery {id}").update(local_only=True)


class Migration(migrations.Migration):
    dependencies = [("assistant", "0011_superseded_and_forgotten")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (keep_superseded_texts, pass_over_what_was_forgotten, keep_unwatched_folders_local)
    ]
