"""Getting data out of pages: extractors, their bus and queue, and the Crawler that runs them from Python."""
