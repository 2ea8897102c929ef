"""What surrounds the panels: the side bar, the menus, files and recovery."""
