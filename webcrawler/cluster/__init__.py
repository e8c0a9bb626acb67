"""One crawl on Dask workers. Nothing here is imported unless CLUSTER is set.

The coordinator, which is the crawl's own process, keeps one Dask actor on each worker. It gives the crawl
a fetcher, a parser, a renderer and an extraction that pass their work on to those actors.
"""
