"""Settings that spare the processor and change no answer. None of them has an option in a configuration file."""

import gc


def collect_seldom() -> None:
    """By default Python looks for cycles after every 700 new objects, and a service loads a million."""
    gc.set_threshold(50_000)


def trust_the_database() -> None:
    """Stop oslo.db from sending SELECT 1 before each transaction. The database is on loopback, and outlives its clients."""
    from oslo_db.sqlalchemy import engines

    engines._connect_ping_listener = lambda *_: None


def acknowledge_at_leisure() -> None:
    """After each message, oslo.messaging wakes a dozen times to see whether it owes an acknowledgement. Make that thrice."""
    from oslo_messaging._drivers import amqpdriver

    amqpdriver.ACK_REQUEUE_EVERY_SECONDS_MIN = 1.0
