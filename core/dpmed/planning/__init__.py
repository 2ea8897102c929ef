"""Planning a trial: simulating it from a protocol's terms, and analysing each simulated trial as the real one."""
