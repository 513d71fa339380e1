"""The frame of every page: its head, its policy and its footer."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from xml.etree.ElementTree import tostring

from localevents.shipped import load_text
from localevents.sinks import phrases
from localevents.sinks.report.markup import Child, tag

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
CREDITS = (
    "Place names are from GeoNames (CC BY 4.0) and any gazetteer that was imported. "
    "Streets from OpenStreetMap are © OpenStreetMap contributors (ODbL)."
)

_resource = cache(load_text)


@cache
def live_policy() -> str:
    """The one script that may run is the page's own, and it may speak only to the daemon."""
    digest = b64encode(sha256(_resource("live.js").encode()).digest()).decode()
    return f"{POLICY}; script-src 'sha256-{digest}'; connect-src 'self'; form-action 'self'"


def document(title: str, *body: Child, live: bool = False) -> bytes:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=live_policy() if live else POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        # Under no-referrer a browser would hide a form's origin from the daemon too.
        tag("meta", name="referrer", content="same-origin" if live else "no-referrer"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", _resource("report.css"), _resource("live.css") if live else None),
    )
    footer = tag("footer", f"Made by localevents. {phrases.CAVEAT} {CREDITS}")
    script = tag("script", _resource("live.js")) if live else None
    page = tag("html", head, tag("body", tag("main", *body), footer, script), lang="en")
    return f"<!DOCTYPE html>\n{tostring(page, encoding='unicode', method='html')}\n".encode()
