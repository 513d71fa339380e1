from tests.brokers import broker, mosquitto
from tests.sinks.receivers import receiver

__all__ = ["broker", "mosquitto", "receiver"]
