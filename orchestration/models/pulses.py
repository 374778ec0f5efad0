from django.db import models


class Pulse(models.Model):
    """When a periodic job last began, on any worker."""

    name = models.CharField(primary_key=True, max_length=64)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
