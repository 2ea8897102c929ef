"""Reading each file format into a table."""
