"""A planned trial as tables, a figure and a document, and how an analysis departs from its plan."""
