"""Planned power against trials that are simulated apart, and how fast it is found."""
