from django.db import models


class Counters(models.Model):
    """The metrics' running totals, which outlive the rows that they count. There is one row."""

    up_to = models.DateTimeField()
    totals = models.JSONField(default=list, help_text="[name, label values, amount] for each series.")

    class Meta:
        db_table = "orchestration_tally"

    def __str__(self) -> str:
        return f"up to {self.up_to}"
