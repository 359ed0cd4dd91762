from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts.models import Team, Token, User
from describer.models import Attempt, Image, Provider
from tests.describer.admin.world import add_activity
from tests.support.people import PASSWORD, form_errors, person, resubmit, shown_secret, signed_in


def works(token):
    return Client().get("/api/v1/me", headers={"Authorization": f"Bearer {token}"}).status_code == 200


def issue(browser, user, **fields):
    return browser.post("/admin/tokens/add/", {"user": user.pk, "name": "ci", **fields})


def test_limits_are_typed_and_shown_in_dollars(admin, manager):
    dev = person("dev", "manager")
    resubmit(admin, f"/admin/users/{dev.pk}/change/", micros_per_month="12.5")

    assert User.objects.get(pk=dev.pk).micros_per_month == 12_500_000
    assert "of $12.50" in admin.get("/admin/users/").text
    assert ">$12.50<" in manager.get(f"/admin/users/{dev.pk}/change/").text


def test_a_hook_gone_quiet_stands_out(admin):
    Token.issue(person("dev"), "laptop")
    Token.objects.update(last_used_at=timezone.now() - timedelta(days=9), client_version="0.0.7")
    page = admin.get("/admin/users/").text

    assert "Quiet: 1\N{NO-BREAK SPACE}week ago" in page
    assert "0.0.7" in page


def test_an_admin_cannot_lock_themselves_out(admin):
    me = User.objects.get()
    resubmit(admin, f"/admin/users/{me.pk}/change/", role="developer", is_active=False)

    assert admin.post(f"/admin/users/{me.pk}/delete/", {"post": "yes"}).status_code == 403
    assert User.objects.filter(role="admin", is_active=True).exists()


def test_two_users_cannot_share_an_address(manager):
    person("root", "admin", email="root@example.com")

    assert "email" in form_errors(manager.post("/admin/users/add/", {"username": "new", "email": "Root@example.com"}))


def test_deleting_a_user_keeps_the_ledger(admin):
    activity = add_activity(dev := person("dev"), "x")
    admin.post(f"/admin/users/{dev.pk}/delete/", {"post": "yes"})

    assert not works(activity.token)
    assert Attempt.objects.get().user_name == "dev"
    assert admin.get("/admin/audit-log/").status_code == 200


def test_a_team_goes_with_its_images_but_only_once_it_is_empty(admin):
    add_activity(dev := person("dev"), "x")
    url = f"/admin/teams/{dev.team_id}/delete/"

    assert "still has members" in admin.post(url, {"post": "yes"}).text
    dev.delete()
    admin.post(url, {"post": "yes"})
    assert not Team.objects.filter(name="core").exists()
    assert not Image.objects.exists()


def test_a_manager_sets_member_defaults_and_nothing_else_of_the_team(admin, manager):
    team, ocr = Team.objects.get(name="core"), Provider.objects.get()
    url = f"/admin/teams/{team.pk}/change/"
    resubmit(admin, url, micros_per_month="5", all_providers=False, providers=[ocr.pk])
    resubmit(manager, url, member_images_per_day=9, micros_per_month="500", all_providers=True, providers=[])

    team.refresh_from_db()
    assert (team.member_images_per_day, team.micros_per_month, team.all_providers) == (9, 5_000_000, False)
    assert list(team.providers.all()) == [ocr]
    assert ">$5.00<" in manager.get(url).text
    assert "Teams: added core" in admin.get("/admin/audit-log/").text


def test_a_token_is_shown_once_and_works_until_revoked(admin):
    response = issue(admin, person("dev"))
    secret, row = shown_secret(response), Token.objects.get()

    assert works(secret)
    assert "no-store" in response["Cache-Control"]
    assert secret not in admin.get(f"/admin/tokens/{row.pk}/change/").text
    admin.post(f"/admin/tokens/{row.pk}/do/revoke/")
    assert not works(secret)


def test_a_token_expires_only_in_the_future(admin):
    dev = person("dev")

    assert "expires_at" in form_errors(issue(admin, dev, expires_at="2020-01-01T00:00"))
    issue(admin, dev, expires_at="2999-01-01T00:00")
    assert Token.objects.get().expires_at.year == 2999


@pytest.mark.parametrize("rights", [{"role": "admin"}, {"role": "manager"}, {"sees_content": True}, {"team": "other"}])
def test_a_manager_gets_no_token_or_link_of_someone_with_other_rights(manager, rights):
    other = person("other", **rights)

    assert "user" in form_errors(issue(manager, other))
    assert manager.post(f"/admin/users/{other.pk}/do/link/").status_code in (403, 404)


def test_what_a_manager_has_seen_stops_working_when_its_user_is_promoted(admin, manager):
    dev = person("dev")
    own = Token.issue(dev, "laptop")[1]
    token, link = shown_secret(issue(manager, dev)), shown_secret(manager.post(f"/admin/users/{dev.pk}/do/link/"))
    assert works(token)
    assert Client().get(link).status_code == 200

    resubmit(admin, f"/admin/users/{dev.pk}/change/", role="admin")

    assert not works(token)
    assert Client().get(link).status_code == 404
    assert works(own)


@pytest.mark.parametrize("by_manager", [True, False])
def test_a_manager_who_used_a_link_themselves_is_out_once_its_user_is_promoted(admin, manager, by_manager):
    dev, browser = person("dev"), Client()
    link = shown_secret((manager if by_manager else admin).post(f"/admin/users/{dev.pk}/do/link/"))
    browser.post(link, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    token = shown_secret(browser.post("/", {"name": "kept"}))

    resubmit(admin, f"/admin/users/{dev.pk}/change/", role="admin")

    still_in = [works(token), browser.get("/").status_code == 200, Client().login(username="dev", password=PASSWORD)]
    assert still_in == [not by_manager] * 3
    assert ("Send them a reset link" in admin.get("/admin/users/").text) is by_manager


def test_a_demotion_takes_effect_at_once(db):
    browser = signed_in(person("manager", "manager"))
    User.objects.update(role="developer")

    assert browser.get("/admin/users/", follow=True).status_code == 403
