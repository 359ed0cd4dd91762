"""A developer's own page."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts import client_wheel
from accounts.views import notice


@login_required
def home(request: HttpRequest) -> HttpResponse:
    return notice(request, "Connect Claude Code", client_wheel.install_command())


urlpatterns = [path("", home, name="home")]
