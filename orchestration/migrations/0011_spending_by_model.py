from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import migrations, models
from django.utils import timezone

from jarvis_project import config


def share_out(apps, schema_editor):
    """Give the days that the spending page shows their models, from the stored replies. The rest names no model."""
    days, turns, profiles = (apps.get_model("orchestration", name).objects for name in ("DailySpend", "Turn", "Profile"))
    for day in days.filter(day__gte=timezone.now().date() - timedelta(days=31)):
        named = profiles.filter(user_id=day.user_id).values_list("timezone", flat=True).first()
        start = datetime.combine(day.day, time(), ZoneInfo(named or config.current().timezone or settings.TIME_ZONE))
        replies = turns.filter(task__run__user_id=day.user_id, created_at__gte=start, created_at__lt=start + timedelta(days=1))
        sums = replies.exclude(model="").values_list("model").annotate(models.Count("id"), models.Sum("tokens"), models.Sum("cost_usd"))
        shares = {
            model: {"calls": calls, "cut": 0, "tokens": tokens} | ({} if cost is None else {"cost_usd": cost})
            for model, calls, tokens, cost in sums
        }
        if sum(share["tokens"] for share in shares.values()) > day.tokens:  # a call spanned midnight, or the zone changed
            shares = {}
        tokens = day.tokens - sum(share["tokens"] for share in shares.values())
        cost = day.cost_usd - sum(share.get("cost_usd", 0) for share in shares.values())
        if tokens:
            shares[""] = {"calls": 0, "cut": 0, "tokens": tokens, "cost_usd": max(cost, 0)}
        days.filter(pk=day.pk).update(by_model=shares)


class Migration(migrations.Migration):

    dependencies = [
        ('orchestration', '0010_what_calls_read'),
    ]

    operations = [
        migrations.AddField(
            model_name='dailyspend',
            name='by_model',
            field=models.JSONField(default=dict, help_text="Each model's `calls`, `cut` calls, `tokens` and `cost_usd`."),
        ),
        migrations.AddField(
            model_name='task',
            name='lost_call',
            field=models.JSONField(blank=True, help_text='The charge for a call whose real use is not known.', null=True),
        ),
        migrations.RunPython(share_out, migrations.RunPython.noop),
    ]
