"""Whom a TLS connection trusts."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from localevents.records import UserError

if TYPE_CHECKING:
    import ssl


def tls_context(
    ca_file: Path | None = None, cert_file: Path | None = None, key_file: Path | None = None
) -> "ssl.SSLContext":
    """The certificate and the host's name are always checked."""
    import ssl

    try:
        context = ssl.create_default_context(cafile=ca_file)
        if cert_file:
            context.load_cert_chain(cert_file, key_file)
    except OSError as error:
        raise UserError(f"cannot load ca_file, cert_file or key_file: {error}") from None
    if ca_file or os.environ.get("SSL_CERT_FILE"):
        # From Python 3.13 the default refuses an authority made by a plain `openssl req -x509`.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


@cache
def shared_tls_context() -> "ssl.SSLContext":
    """For web requests. Reading the system's authorities takes too long to do for each."""
    return tls_context()
