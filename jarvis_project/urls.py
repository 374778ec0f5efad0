from django.contrib import admin
from django.contrib.staticfiles.views import serve
from django.urls import include, path
from django.views.generic import RedirectView

from interfaces.api import accounts, errors

admin.autodiscover()

urlpatterns = [
    path("api/", include("interfaces.api.urls")),
    path("health", accounts.health),
    path("sign-in/<str:secret>", accounts.sign_in),
    path("", RedirectView.as_view(url="/admin/")),
    path("admin/", admin.site.urls),
    path("static/<path:path>", serve, {"insecure": True}),  # only the packages' own files, and few requests
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
