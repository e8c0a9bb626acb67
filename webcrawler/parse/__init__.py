"""Parsing each response once, in a process of its own."""
