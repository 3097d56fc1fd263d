def ok(response):
    """The body of a reply that must be a success."""
    assert response.is_success, f"{response.status_code} {response.text}"
    return response.json()


def error_of(response, status=None):
    """The `error` of a reply that must be a failure."""
    assert response.is_error, f"{response.status_code} {response.text}"
    assert status in (None, response.status_code), f"{response.status_code} {response.text}"
    return response.json()["error"]
