"""Parse the PDF files named on the command line, as a crawl's worker does."""

import sys
from pathlib import Path

from webcrawler.parse.options import Hints, ParseOptions
from webcrawler.parse.page import Parser
from webcrawler.records import Fetched

parse = Parser(ParseOptions(read_documents=True))
for name in sys.argv[1:]:
    page = parse(Fetched("http://127.0.0.1/file.pdf", 200, {}, Path(name).read_bytes()), Hints()).page
    if page.error:
        sys.exit(f"{name}: {page.error}")
