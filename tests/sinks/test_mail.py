import pytest
from msgspec.structs import replace

from localevents.config import Email, Secret
from localevents.retry import Failure
from localevents.sinks.mail import MailSink
from localevents.sinks.notices import Notice
from localevents.sinks.sink import Rejected
from tests.brokers import free_port
from tests.sinks.receivers import Mailbox, home_made_certificate
from tests.sinks.samples import CONTEXT, FIRE, MARKUP


def sink(url, to=("ed@desk.example",), **settings):
    return MailSink(Email(name="editors", url=Secret(url), sender="le@desk.example", to=to, **settings), CONTEXT)


@pytest.mark.parametrize("text", [*MARKUP, "\r\nBcc: x@evil.example", "=?utf-8?q?=0ABcc:_x?=", "\n.\n"])
async def test_a_letter_carries_users_text_as_text(mailbox, text):
    event = replace(FIRE, title=f"Fire {text}", examples=(replace(FIRE.examples[0], text=f"Smoke {text}"),))
    await sink(mailbox.url).send(Notice("new", event))
    ((recipients, letter),) = mailbox.letters
    assert (recipients, letter["Bcc"], letter.get_content_type()) == (["ed@desk.example"], None, "text/plain")
    assert letter["Subject"].startswith("Fire") and letter["Subject"].isprintable()
    assert letter.get_content().startswith("“Smoke")
    assert "Event page: https://desk.example/e/fire1" in letter.get_content()


@pytest.mark.parametrize(("answer", "kind"), [("451 Later", Failure), ("554 Spam", Rejected)])
async def test_only_a_lasting_refusal_of_the_letter_sets_it_aside(mailbox, answer, kind):
    mailbox.answers.append(answer)
    with pytest.raises(Failure, match=answer[:3]) as failure:
        await sink(mailbox.url).send(Notice("new", FIRE))
    assert type(failure.value) is kind


async def test_a_wrong_address_or_port_is_named(mailbox):
    for url, to, said in [
        (mailbox.url, ("nobody@desk.example",), "Check the addresses"),
        (mailbox.url, ("nobody@desk.example", "ed@desk.example"), "not for nobody@desk.example"),
        (f"smtp://127.0.0.1:{free_port()}", ("ed@desk.example",), "cannot connect"),
    ]:
        with pytest.raises(Failure, match=said):
            await sink(url, to).send(Notice("new", FIRE))


async def test_a_login_goes_over_tls_to_a_trusted_server(tmp_path):
    authority, cert, key = home_made_certificate(tmp_path)
    async with Mailbox(cert, key, password=b"p@ss") as mailbox:
        for password, ca_file, said in [("p@ss", None, "not trusted"), ("hunter2", authority, "Check username")]:
            with pytest.raises(Failure, match=said):
                await sink(mailbox.url, username="ed", password=Secret(password), ca_file=ca_file).send(
                    Notice("new", FIRE)
                )
        await sink(mailbox.url.replace("//", "//ed:p%40ss@"), ca_file=authority).send(Notice("new", FIRE))
    assert len(mailbox.letters) == 1


async def test_a_password_is_not_sent_in_the_clear_to_another_machine(mailbox, monkeypatch):
    monkeypatch.setattr(MailSink, "_is_local", lambda _: False)
    with pytest.raises(Failure, match="offers no TLS"):
        await sink(mailbox.url, username="ed", password=Secret("hunter2")).send(Notice("new", FIRE))
