"""What a visitor has chosen: the schema, links, saved configurations and the session."""
