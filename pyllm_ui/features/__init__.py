"""What one page, or a few, need beyond the widgets."""
