"""Extensions: the visit log, the crawl's phases, progress and the summary."""
