from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from accounts import prepared
from accounts.models import Token, User
from tests.support.inprocess import make_user

pytestmark = pytest.mark.django_db


def tokens_since(name, since):
    return Token.objects.filter(user__username=name, created_at__gte=since).select_related("user__team")


def test_a_prepared_select_gives_what_the_orm_gives(django_assert_num_queries):
    def fields(tokens):
        rows = [row for token in tokens for row in (token, token.user, token.user.team)]
        return [{field.attname: getattr(row, field.attname) for field in row._meta.fields} for row in rows]

    for name in ("dev", "teammate"):
        Token.issue(make_user(name, team=name), "laptop")
    fast = prepared.select(tokens_since)
    past, future = timezone.now() - timedelta(days=1), timezone.now() + timedelta(days=1)

    for name, since, count in [("dev", past, 1), ("teammate", past, 1), ("dev", future, 0), ("' OR 1=1 --", past, 0)]:
        with django_assert_num_queries(1):
            found = fields(fast(name, since=since))
        assert found == fields(tokens_since(name, since))
        assert len(found) == 3 * count


def test_a_prepared_update_takes_new_values_each_time():
    @prepared.update
    def add(name, amount):
        return User.objects.filter(username=name), {"images_per_day": F("images_per_day") + amount}

    make_user("dev", images_per_day=1)

    assert [add("dev", 2), add("nobody", 5), add("dev", 10)] == [1, 0, 1]
    assert User.objects.get().images_per_day == 13
