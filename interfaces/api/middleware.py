"""Loopback is no credential: any web page can reach it."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from interfaces.api import errors


def same_origin(respond: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """Refuse whatever another site's page sends, with a token or without."""

    def check(request: HttpRequest) -> HttpResponseBase:
        own = f"{request.scheme}://{request.get_host()}"
        if request.headers.get("Origin", own) not in (own, *settings.CSRF_TRUSTED_ORIGINS):
            return errors.reply(403, "forbidden", "Requests from other sites are refused. See JARVIS_PUBLIC_URL.")
        return respond(request)

    return check
