"""Getting data out of pages: extractors, with their bus and queue."""
