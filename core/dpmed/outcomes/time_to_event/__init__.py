"""A time to an event, with censoring and competing events. Its levels are (censored, the event, each competing one)."""

from dpmed.outcomes.time_to_event.family import TimeToEvent

FAMILY = TimeToEvent()
