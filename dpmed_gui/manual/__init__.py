"""The manual in the window. Its pages are those of docs/, and it loads nothing from the network."""
