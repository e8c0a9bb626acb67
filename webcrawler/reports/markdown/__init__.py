"""A crawl as Markdown: by page, in chunks, as a folder of files, and as llms.txt."""
