from django.db import models


class PeriodicJob(models.Model):
    """When a periodic job last began, on any worker."""

    name = models.CharField(primary_key=True, max_length=64)
    at = models.DateTimeField()

    class Meta:
        db_table = "orchestration_pulse"

    def __str__(self) -> str:
        return self.name
