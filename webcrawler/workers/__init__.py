"""Other Python processes: the one way to start them, and the pool that parsing and the reports run in."""
