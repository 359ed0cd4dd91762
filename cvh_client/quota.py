"""Puts what is left of the user's and the team's limits into words."""

from cvh_client.jsonfile import Json

_UNITS = {"images_per_day": "images a day", "usd_per_month": "USD a month", "requests_per_minute": "requests a minute"}
_OWNERS = {"user": "your", "team": "your team's"}
_LOW_SHARE = 0.05  # Not zero, since the end of a budget is too little for a call and is never spent.


def lines(limits: list[Json]) -> list[str]:
    return [_left_of(limit) for limit in limits if limit["limit"] is not None]


def warnings(limits: list[Json]) -> list[str]:
    return [
        f"{_left_of(limit)} until {limit['resets_at']}. Past the limit, the model may get no description."
        for limit in limits
        if limit["limit"] is not None and limit["left"] <= limit["limit"] * _LOW_SHARE
    ]


def _left_of(limit: Json) -> str:
    return f"{limit['left']:,.10g} of {_OWNERS[limit['scope']]} {limit['limit']:,.10g} {_UNITS[limit['name']]} left"
