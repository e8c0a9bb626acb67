"""One crawl on Dask workers. Nothing here is imported unless CLUSTER is set.

The crawl's own process is the head. It keeps one Dask actor on each worker, and gives the rest of the crawl
a fetcher, a parser, a renderer and an extraction that pass their work on to those actors.
"""
