"""Every URL of the gateway."""

from django.contrib import admin
from django.urls import include, path

from accounts import client_wheel

urlpatterns = [
    path("api/", include("describer.api.urls")),
    path("relay/", include("describer.relay.urls")),
    path("client/<str:digest>/<str:name>", client_wheel.download, name="client-wheel"),
    path("admin/", admin.site.urls),
    path("", include("gateway.health")),
    path("", include("accounts.urls")),
    path("", include("describer.pages")),
]

handler404 = "describer.api.errors.not_found"
handler500 = "describer.api.errors.server_error"
