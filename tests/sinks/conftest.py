from tests.brokers import broker, mosquitto
from tests.sinks.receivers import mailbox, receiver

__all__ = ["broker", "mailbox", "mosquitto", "receiver"]
