"""Icons, templates and the simulated example."""
