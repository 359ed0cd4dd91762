"""Puts what is left of the user's and the team's limits into words."""

from cvh_client.jsonfile import Json

_UNITS = {"images_per_day": "images a day", "usd_per_month": "USD a month", "requests_per_minute": "requests a minute"}
_OWNERS = {"user": "your", "team": "your team's"}
_LOW_SHARE = 0.05  # Not zero, since the end of a budget is too little for a call and is never spent.


def lines(limits: list[Json]) -> list[str]:
    return [
        f"{limit['left']:,.10g} of {_OWNERS[limit['scope']]} {limit['limit']:,.10g} {_UNITS[limit['name']]} left"
        for limit in limits
        if limit["limit"] is not None
    ]


def running_low(limits: list[Json]) -> list[Json]:
    return [limit for limit in limits if limit["limit"] is not None and limit["left"] <= limit["limit"] * _LOW_SHARE]
