"""What the modules need in order to run, apart from the mathematics: probes, random streams and fast products."""
