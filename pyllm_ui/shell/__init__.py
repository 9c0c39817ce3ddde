"""What surrounds every page: routing, the menu, the sidebar, notes and Share."""
