"""What the pages share: link state, controls, charts, languages, server limits and the command line."""
