"""The crawl folder's SQLite file. This is the only package with SQL."""
