"""From a response to its page, links, keywords and stored body. Nothing here does any I/O."""
