"""Admin lists that cost the same however large the store is.

An index for each filter would tax every step of every run. So a list looks at recent rows, says so, and offers the
rest; and a search for an id goes straight to its rows, however old.
"""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import get_fields_from_path, lookup_spawns_duplicates
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from orchestration import queries
from orchestration.models import Run

RECENT = 1000
SHORTEST_ID = 8  # as lists show it. A shorter run of digits is more likely to be text.


class Reach(admin.SimpleListFilter):
    title = parameter_name = "reach"

    def __init__(self, request: HttpRequest, params: Any, model: Any, page: "Browser") -> None:
        self.page = page
        self.newest = Run.objects.order_by("-created_at") if page.through else page.get_queryset(request)
        self.recent = f"the newest {RECENT:,} {self.newest.model._meta.verbose_name_plural}"
        super().__init__(request, params, model, page)

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        is_large = self.newest[RECENT:].exists()
        return [("all", "Everything (slower)")] if is_large and not self.page.ids_in(request.GET.get("q", "")) else []

    def choices(self, changelist: Any) -> Any:
        default, everything = super().choices(changelist)
        return [default | {"display": self.recent.capitalize()}, everything]

    @property
    def narrows(self) -> bool:
        return self.has_output() and self.value() != "all"

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.narrows:
            return queryset
        recent = self.newest.values("pk")[:RECENT]
        if self.page.through:
            return _related(queryset, self.page.through, recent)
        # The other filters go in a subquery, or SQLite would start from one of their indexes and read all of it.
        return self.newest.filter(Exists(queryset.filter(pk=OuterRef("pk"))), pk__in=recent)


class Browser(admin.ModelAdmin):
    """A search field such as `^run__id` takes an id or its start. Every other is searched as text."""

    through = ""  # the path to a row's run, if its age is to be that run's
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_select_related = ()  # a join would be made for every row that is sorted, and not just for the page

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        shown = [field.name for field in self.opts.fields if field.is_relation and field.name in self.list_display]
        return super().get_queryset(request).prefetch_related(*shown)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [*self.list_filter, Reach]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        for reach in listing.filter_specs:
            if isinstance(reach, Reach) and reach.narrows:
                listing.title = f"{listing.title}, within {reach.recent}"
        return listing

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return [field for field in self.search_fields if not field.startswith("^")]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        found = self.ids_in(search_term)
        if found:
            return _related(queryset, *found), False
        return super().get_search_results(request, queryset, search_term)

    def ids_in(self, term: str) -> tuple[str, list[Any]] | None:
        """The search field that has ids which begin with this term, and those ids."""
        for path in (field[1:] for field in self.search_fields if field.startswith("^")):
            rows = get_fields_from_path(self.model, path)[-1].model._default_manager.all()
            ids = list(queries.beginning(rows, term, SHORTEST_ID).values_list("pk", flat=True))
            if ids:
                return path, ids
        return None


def _related(rows: QuerySet[Any], path: str, ids: Any) -> QuerySet[Any]:
    rows = rows.filter(**{f"{path}__in": ids})
    return rows.distinct() if lookup_spawns_duplicates(rows.model._meta, path) else rows
