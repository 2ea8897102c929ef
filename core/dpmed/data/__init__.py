"""From files to a coded trial."""
