"""Django's default storage. It is the database, because that is all that every host is sure to reach."""

from django.core.files.base import ContentFile, File
from django.core.files.storage import Storage
from django.db.models import QuerySet

from orchestration.models import Blob


class DatabaseStorage(Storage):
    """Names are FOLDER/NAME, and stand for their content: saving under a name that is taken changes nothing."""

    def _open(self, name: str, mode: str = "rb") -> File:
        for content in _named(name).values_list("content", flat=True):
            return ContentFile(bytes(content), name)
        raise FileNotFoundError(name)

    def _save(self, name: str, content: File) -> str:
        folder, _, leaf = name.rpartition("/")
        Blob.objects.bulk_create([Blob(folder=folder, name=leaf, content=content.read())], ignore_conflicts=True)
        return name

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def exists(self, name: str) -> bool:
        return _named(name).exists()

    def delete(self, name: str) -> None:
        _named(name).delete()

    def listdir(self, path: str) -> tuple[list[str], list[str]]:
        if path:
            return [], list(Blob.objects.filter(folder=path).values_list("name", flat=True))
        return list(Blob.objects.values_list("folder", flat=True).distinct()), []


def _named(name: str) -> QuerySet[Blob]:
    folder, _, leaf = name.rpartition("/")
    return Blob.objects.filter(folder=folder, name=leaf)
