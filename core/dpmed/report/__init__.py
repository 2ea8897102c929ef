"""Tables, figures and words, and the files that they are written to."""
