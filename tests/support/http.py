"""Headers and errors of HTTP calls."""


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def error_of(response):
    return response.status_code, response.json()["error"]["code"]
