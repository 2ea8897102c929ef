"""A panel for each step. Panels edit the workspace and listen to it, never to each other."""
