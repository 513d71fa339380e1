"""The configuration file: its settings, its secrets and its loading."""

from localevents.config.alerts import Digest, Email, Watch, Webhook
from localevents.config.broker import Broker, BrokerAddress
from localevents.config.loading import check_extras, check_secrets, load_config
from localevents.config.schema import Config, Http, Mqtt, Retention
from localevents.config.secret import Secret

__all__ = [
    "Broker",
    "BrokerAddress",
    "Config",
    "Digest",
    "Email",
    "Http",
    "Mqtt",
    "Retention",
    "Secret",
    "Watch",
    "Webhook",
    "check_extras",
    "check_secrets",
    "load_config",
]
