"""Every URL of the gateway."""

from django.urls import include, path

from accounts import client_wheel
from describer.admin import dashboard, site

urlpatterns = [
    path("api/", include("describer.api.urls")),
    path("relay/", include("describer.relay.urls")),
    path("client/<str:digest>/<str:name>", client_wheel.download, name="client-wheel"),
    path("admin/usage.csv", site.admin_view(dashboard.export), name="usage-csv"),
    path("admin/", site.urls),
    path("", include("gateway.health")),
    path("", include("accounts.urls")),
    path("", include("describer.pages")),
]

handler404 = "describer.api.errors.not_found"
handler500 = "describer.api.errors.server_error"
