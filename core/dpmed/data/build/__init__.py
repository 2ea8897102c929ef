"""Building one row per person from ADaM or other long tables."""
