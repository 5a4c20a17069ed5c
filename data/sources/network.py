"""Asking a server for a file, patiently."""

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import InvalidHeader

from clusterability.data.errors import ClusterabilityError, note

LONGEST_WAIT = 300  # seconds
_BUSY = (429, 500, 502, 503, 504)


class ServerAway(ClusterabilityError):
    """Asking for other files now would be of no use."""


class _Retry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        try:
            return super().parse_retry_after(retry_after)
        except InvalidHeader:
            return 0

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        if response is not None:
            wait = self.get_retry_after(response) or self.get_backoff_time()
            if wait > LONGEST_WAIT:
                raise ServerAway(
                    f"The server asks to be left alone for {wait / 60:.0f} minutes."
                )
            note(
                f"The server answered {response.status}. Trying again in {wait:.0f} s."
            )
        super().sleep(response)


def session() -> requests.Session:
    """Waits as long as Retry-After says; without it, retries at once and then after 1, 2, 4, 8 and 16 s."""
    retry = _Retry(
        total=6,
        connect=2,
        backoff_factor=0.5,
        status_forcelist=_BUSY,
        raise_on_status=False,
    )
    connection = requests.Session()
    for scheme in ("http://", "https://"):
        connection.mount(scheme, HTTPAdapter(max_retries=retry))
    return connection


def get(connection: requests.Session, url: str, tries: int = 3) -> bytes:
    try:
        response = connection.get(url, timeout=30)
        response.raise_for_status()
    except requests.RequestException as error:
        # urllib3 retries only until the answer begins.
        if isinstance(error, requests.exceptions.ChunkedEncodingError) and tries > 1:
            return get(connection, url, tries - 1)
        refused = error.response is not None and error.response.status_code == 429
        kind = (
            ServerAway
            if refused or isinstance(error, requests.ConnectionError)
            else ClusterabilityError
        )
        raise kind(f"{url}: cannot be downloaded ({error}).") from None
    return response.content
