"""Sends messages by e-mail, through the user's own SMTP server."""

from contextlib import suppress
from email.message import EmailMessage
from email.utils import formatdate
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from localevents.config import Email
from localevents.config.tls import tls_context
from localevents.retry import Failure
from localevents.sinks import chat, messages
from localevents.sinks.cards import card
from localevents.sinks.messages import Digest, Message
from localevents.sinks.sink import MISCONFIGURED_DELAY_S, Context, Rejected, Sink

PORTS = {"smtp": 587, "smtps": 465}
ANSWER_S = 60
BETWEEN_POSTS_S = 300
PERMANENT = 500  # SMTP's codes from here on mean that trying again will not help


class MailSink(Sink):
    type = "email"
    between_posts_s = BETWEEN_POSTS_S
    takes_reports = True

    def __init__(self, email: Email, context: Context) -> None:
        self._email, self._context = email, context
        self._url = urlsplit(email.url.reveal())
        self._username = email.username or unquote(self._url.username or "") or None
        self._password = email.password.reveal() if email.password else unquote(self._url.password or "")
        self._tls = tls_context(email.ca_file)

    async def send(self, message: Message) -> str:
        """No error repeats what the server says, which may hold the login."""
        import aiosmtplib

        url, is_secure = self._url, self._url.scheme == "smtps"
        try:
            refused, _ = await aiosmtplib.send(
                self._letter(message),
                hostname=url.hostname,
                port=url.port or PORTS[url.scheme],
                username=self._username,
                password=self._password if self._username else None,
                use_tls=is_secure,
                start_tls=False if is_secure else True if self._username and not self._is_local() else None,
                tls_context=self._tls,
                timeout=ANSWER_S,
            )
        except aiosmtplib.SMTPAuthenticationError as error:
            raise Failure(f"SMTP {error.code}. Check username and password", _delay_s(error.code)) from None
        except aiosmtplib.SMTPRecipientsRefused as error:
            code = min(each.code for each in error.recipients)
            raise Failure(f"SMTP {code}. Check the addresses in to, and the login", _delay_s(code)) from None
        except aiosmtplib.SMTPResponseException as error:
            if isinstance(error, aiosmtplib.SMTPDataError) and error.code >= PERMANENT:
                raise Rejected(f"SMTP {error.code}. The server refused the letter's contents") from None
            raise Failure(
                f"SMTP {error.code}. Check the address in from, and the login", _delay_s(error.code)
            ) from None
        except (aiosmtplib.SMTPException, OSError) as error:
            raise Failure(_explain(error)) from None
        if refused:
            raise Rejected(f"the server took the letter, but not for {', '.join(refused)}")
        return f"taken for {', '.join(self._email.to)}"

    def _letter(self, message: Message) -> EmailMessage:
        shown, letter, sender = card(message, self._context), EmailMessage(), self._email.sender
        letter["From"], letter["To"] = sender, ", ".join(self._email.to)
        letter["Subject"] = shown.title.replace("=?", "= ?")  # mail programs would decode what follows
        letter["Date"] = formatdate(localtime=True)
        letter["Message-ID"] = f"<{messages.key(message)}.{self._email.name}@{sender.rpartition('@')[2]}>"
        letter["Auto-Submitted"] = "auto-generated"
        letter.set_content(chat.plain_text(shown), cte="quoted-printable")
        if isinstance(message, Digest) and message.report:
            letter.add_attachment(message.report, subtype="html", cte="base64", filename="report.html")
        return letter

    def _is_local(self) -> bool:
        """Only on this machine may a password travel without TLS."""
        with suppress(ValueError):
            return ip_address(self._url.hostname or "").is_loopback
        return self._url.hostname == "localhost"


def _delay_s(code: int) -> float:
    return MISCONFIGURED_DELAY_S if code >= PERMANENT else 0


def _explain(error: Exception) -> str:
    for sign, reason in (
        ("CERTIFICATE_VERIFY_FAILED", "the server's certificate is not trusted. Check the url, or set ca_file"),
        ("STARTTLS", "the server offers no TLS, without which the password would be exposed"),
        ("AUTH", "the server takes no login here. Remove username, or check the port"),
    ):
        if sign in str(error):
            return reason
    return "no answer in time" if isinstance(error, TimeoutError) else "cannot connect. Check the url and its port"
