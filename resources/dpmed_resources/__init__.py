"""Icons, templates and the simulated examples."""
