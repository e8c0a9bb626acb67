"""What is admitted or skipped, and what goes next."""
