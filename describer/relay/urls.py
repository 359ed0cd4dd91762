"""The URLs under /relay/."""

from django.urls import path

from describer.relay import views

urlpatterns = [path("<str:slug>/<path:endpoint>", views.relay)]
