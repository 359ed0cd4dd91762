"""Users, and browsers signed in as them, for tests that run Django in their own process."""

from django.test import Client

from accounts.models import Team, User

PASSWORD = "a long enough password"


def person(name, role="developer", team="core", **fields):
    user = User(username=name, role=role, team=Team.objects.get_or_create(name=team)[0], **fields)
    user.set_password(PASSWORD)
    user.save()
    return user


def signed_in(user, **options):
    client = Client(**options)
    client.force_login(user)
    return client
