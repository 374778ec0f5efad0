from typing import Any

from django.apps import AppConfig
from django.db.models import Model
from django.db.models.fields.related_descriptors import ForwardManyToOneDescriptor

from orchestration.store import rows


class PreparedLink(ForwardManyToOneDescriptor):
    """`task.agent` and the like, loaded with a prepared query."""

    def get_object(self, instance: Model) -> Any:
        return rows.get(self.field.related_model, getattr(instance, self.field.attname))


class OrchestrationConfig(AppConfig):
    name = "orchestration"

    def ready(self) -> None:
        for model in self.get_models():
            for field in model._meta.concrete_fields:
                if field.many_to_one:
                    setattr(model, field.name, PreparedLink(field))
