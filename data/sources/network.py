"""Asking a server for a file, patiently.

The retries are our own: urllib3's end once the answer has begun, and pooch ignores
Retry-After.
"""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import requests

from clusterability.data.errors import ClusterabilityError, note

SECONDS_OF_SILENCE = 30
_LONGEST_WAIT = 300  # seconds
_WAITS = (0, 1, 2, 4, 8, 16)  # before each retry, unless the server says how long
_RETRIES_WITHOUT_ANSWER = 2
_BUSY = (429, 500, 502, 503, 504)


class ServerAway(ClusterabilityError):
    """Asking for other files now would be of no use."""


def get(session: requests.Session, url: str) -> bytes:
    retries = 0
    while True:
        try:
            response = session.get(url, timeout=SECONDS_OF_SILENCE)
            response.raise_for_status()
            return response.content
        except requests.RequestException as error:
            wait = _wait_after(error, retries, url)
        if wait:
            time.sleep(wait)
        retries += 1


def _wait_after(error: requests.RequestException, retries: int, url: str) -> float:
    """The seconds until the next try. It raises an error if there is to be none."""
    failure = f"{url}: cannot be downloaded ({error})."
    if not isinstance(error, requests.HTTPError) or error.response is None:
        # A ValueError is a mistake in the address.
        if retries >= _RETRIES_WITHOUT_ANSWER or isinstance(error, ValueError):
            raise ServerAway(failure) from None
        note(f"{url}: the connection failed or stalled. Trying again.")
        return _WAITS[retries]
    status = error.response.status_code
    retry_after = error.response.headers.get("Retry-After", "")
    throttled = status == 429 or (status == 403 and retry_after)
    if retries == len(_WAITS) or not (throttled or status in _BUSY):
        raise (ServerAway if throttled else ClusterabilityError)(failure) from None
    wait = _seconds(retry_after) or _WAITS[retries]
    if wait > _LONGEST_WAIT:
        raise ServerAway(
            f"The server asks to be left alone for {wait / 60:,.0f} minutes."
        ) from None
    note(f"The server answered {status}. Trying again in {wait:.0f} s.")
    return wait


def _seconds(retry_after: str) -> float:
    """The header has seconds or a date. Anything else counts as 0."""
    with suppress(ValueError):
        return max(0, float(retry_after))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0
