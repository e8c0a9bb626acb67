"""Giving each table a shape that Markdown has: a full grid under one row of headings, or plain blocks."""

from copy import deepcopy

from turbohtml import Element, Node, Text

from webcrawler.web.content.elements import HEADINGS, children_of, label, size, text_of

_WIDEST = 200  # columns
_MOST_CELLS_ADDED = 100_000
_LONGEST_REPEATED = 200  # bytes of a merged cell's text
_LONGEST_WITHOUT_HEADINGS = 600  # bytes in a cell of several blocks, beyond which the table is a layout
_BEYOND_A_CELL = ("table", "pre", "blockquote", *HEADINGS)
_LISTS = ("ul", "ol", "dl", "menu")

Grid = list[list[Element | None]]


def table_from_cells(grid: Element) -> None:
    """Make a table of a CSS grid that starts with its headings, as Javadoc's do."""
    cells = children_of(grid)
    width = next((number for number, cell in enumerate(cells) if not cell.has_class("table-header")), 0)
    if width and len(cells) % width == 0:
        grid.tag = "table"
        for number, cell in enumerate(cells):
            cell.tag = "td" if number >= width else "th"
        for start in range(0, len(cells), width):
            cells[start].wrap_siblings(Element("tr"), until=cells[start + width - 1])
        if grid.select_one("pre, table, blockquote, ul, ol, dl, p, div + div"):
            reshape(grid)


def table_from_roles(table: Element) -> None:
    """Make a table of elements that have its parts' ARIA roles."""
    rows = [row.select("[role$=cell], [role$=header]") for row in table.select("[role=row]")]
    if any(rows) and sum(size(cell) for row in rows for cell in row) == size(table):
        for cell in (cell for row in rows for cell in row):
            cell.tag = "th" if cell.attr("role") == "columnheader" else "td"
        made = Element("table", None, [Element("tr", None, [cell.extract() for cell in row]) for row in rows])
        table.replace_with(made)


def reshape(table: Element) -> None:
    rows = [children_of(row) for row in table.select(":scope > tr, :scope > * > tr")]
    rows = [cells for row in rows if (cells := [cell for cell in row if cell.tag in ("td", "th")])]
    heads = next((n for n, row in enumerate(rows) if not _is_heading_row(row, n)), min(len(rows), 1))
    grid = _grid(rows)
    if not grid or _is_layout(table, rows, has_headings=table.find("th") is not None):
        _take_apart(table)
    elif any(cell.find(list(_BEYOND_A_CELL)) for row in rows[heads:] for cell in row):
        _as_records(table, grid, heads)
    else:
        _as_grid(table, grid, heads)


def _is_heading_row(row: list[Element], number: int) -> bool:
    if row[0].closest("thead, table").tag == "thead":  # type: ignore[union-attr]
        return True
    is_plain = number == 0 and all(
        text_of(cell) == text_of(cell.find(["b", "strong"]) or Text("")) for cell in row
    )
    return is_plain or all(cell.tag == "th" or not size(cell) for cell in row)


def _span(cell: Element, name: str, most: int) -> int:
    written = (cell.attr(name) or "").strip()
    if not (written.isascii() and written.isdigit()):
        return 1
    return min(int(written[:9]), most) or (most if name == "rowspan" else 1)


def _grid(rows: list[list[Element]]) -> Grid:
    """Each row's cells by column, with a merged cell in each place that it covers. Empty if it is absurd."""
    places: list[dict[int, Element]] = [{} for _ in rows]
    spare = _MOST_CELLS_ADDED
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in places[number]:
                column += 1
            across, down = _span(cell, "colspan", _WIDEST), _span(cell, "rowspan", len(rows) - number)
            if (spare := spare - across * down + 1) < 0:
                return []
            for below in places[number : number + down]:
                below.update(dict.fromkeys(range(column, column + across), cell))
    # A column in which no cell starts comes from a span that is too wide.
    starts = {min(c for c in row if row[c] is cell) for row in places for cell in set(row.values())}
    if len(starts) > _WIDEST:
        return []
    return [[row.get(column) for column in sorted(starts)] for row in places]


def _is_layout(table: Element, rows: list[list[Element]], *, has_headings: bool) -> bool:
    if table.attr("role") in ("presentation", "none"):
        return True
    if has_headings:
        return False
    if len(rows) == 1 or max(map(len, rows)) == 1 or table.find(list(_BEYOND_A_CELL)):
        return True
    cells = (cell for row in rows for cell in row)
    return any(size(cell) > _LONGEST_WITHOUT_HEADINGS and cell.find(["p", "div", "br"]) for cell in cells)


def _take_apart(table: Element) -> None:
    table.tag = "div"
    for part in table.select(":scope > *, :scope > * > tr, :scope > tr > *, :scope > * > tr > *"):
        part.tag = "div"


def _headings(grid: Grid, heads: int) -> list[str]:
    columns = zip(*grid[:heads], strict=True)
    return [" / ".join(dict.fromkeys(filter(None, (text_of(c) for c in cells if c)))) for cells in columns]


def _as_records(table: Element, grid: Grid, heads: int) -> None:
    """Cells that hold blocks cannot stand in a row, so each stands under the name of its column."""
    names, named = _headings(grid, heads), set()
    for row in grid[heads:]:
        for name, cell in zip(names, row, strict=False):
            if cell and name and size(cell) and cell not in named:
                cell.insert(0, label(name))
                named.add(cell)
    for cell in {cell for row in grid[:heads] for cell in row if cell}:
        cell.extract()
    _take_apart(table)


def _as_grid(table: Element, grid: Grid, heads: int) -> None:
    used: set[Element] = set()

    def place(cell: Element | None, row: list[Element | None], tag: str) -> Element:
        if cell is None:
            return Element(tag)
        if cell in used:  # a merged cell: one that spans the table is a heading, and needs no repeating
            is_repeated = len(set(row)) > 1 and size(cell) <= _LONGEST_REPEATED
            return deepcopy(cell) if is_repeated else Element(tag)
        used.add(cell)
        cell.tag = tag
        cell.attrs.pop("colspan", None)
        cell.attrs.pop("rowspan", None)
        _flatten(cell)
        return cell.extract()

    if heads == 1:
        top = [place(cell, grid[0], "th") for cell in grid[0]]
    else:  # Markdown needs one row of headings, even if it is empty
        top = [Element("th", None, [Text(name)]) for name in _headings(grid, heads) or [""] * len(grid[0])]
    rows = [top, *([place(cell, row, "td") for cell in row] for row in grid[heads:])]
    if caption := table.select_one(":scope > caption"):
        caption.tag = "div"
        table.insert_before(caption.extract())
    table.clear()
    table.extend(Element("tr", None, cells) for cells in rows)


def _flatten(cell: Element) -> None:
    """Turn the blocks in a cell into lines."""
    if not (blocks := list(cell.iter_elements(("p", "div", "li", "dt", "dd", *_LISTS, *_BEYOND_A_CELL)))):
        return
    for block in blocks:
        if block.tag == "li":
            block.insert(0, Text("• "))
        block.tag = "span"
        block.insert_before(Element("br"))
        block.insert_after(Element("br"))
    # Of the breaks between two lines one stays, and none at either end.
    breaks: list[Node] = []
    is_at_start = True
    for node in list(cell.descendants):
        if isinstance(node, Element) and node.tag == "br":
            breaks.append(node)
        elif node.data.strip() if isinstance(node, Text) else isinstance(node, Element) and node.tag == "img":
            for extra in breaks if is_at_start else breaks[1:]:
                extra.extract()
            breaks, is_at_start = [], isinstance(node, Text) and node.data == "• "
    for extra in breaks:
        extra.extract()
