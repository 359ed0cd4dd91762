import httpx


def test_a_malformed_content_type_is_a_400(gateway):
    response = httpx.get(f"{gateway.url}/healthz", headers={"Content-Type": "application/json; a*=nope'x'%41"})

    assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid_request")
