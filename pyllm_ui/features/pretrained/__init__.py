"""Published models: downloading one, and running it on the visitor's text."""
