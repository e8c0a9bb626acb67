"""Where the link graph's nodes, labels and arrows go. Each label has a line of its own, so none overlap."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil, hypot, log1p, sqrt
from typing import NamedTuple

Point = tuple[float, float]

_LINE = 54  # from one label to the next


class Edge(NamedTuple):
    """All the links from one node to another."""

    weight: int
    source: int
    target: int
    is_strong: bool  # it is drawn also while neither end is pointed at


class Node(NamedTuple):
    x: float
    y: float
    radius: float
    label_x: float
    label_y: float
    anchor: str  # SVG's text-anchor


class Arrow(NamedTuple):
    edge: Edge
    path: str
    width: float


class Drawing(NamedTuple):
    width: int
    height: int
    nodes: list[Node]
    arrows: list[Arrow]


def ring(sizes: Sequence[int], edges: Sequence[Edge], *, has_hub: bool) -> Drawing:
    """For a wide screen. With `has_hub`, the first node is in the middle."""
    radii, rows = _radii(sizes, largest=24), max(ceil((len(sizes) - has_hub) / 2), 1)
    width, height = 1100, max(rows * _LINE + 40, 320)
    middle_x, middle_y = width / 2, height / 2
    nodes = [Node(middle_x, middle_y, radii[0] + 3, middle_x, middle_y + 28, "middle")] if has_hub else []
    for place, radius in enumerate(radii[has_hub:]):
        row, side = place // 2, 1 if place % 2 else -1
        rise = (2 * row + 1) / rows - 1  # from -1 at the top to 1 at the bottom
        x, y = middle_x + side * 270 * sqrt(1 - rise**2), middle_y + rise * (height - 40) / 2
        nodes.append(Node(x, y, radius, x + side * (radius + 8), y - 2, "start" if side > 0 else "end"))

    def bend(a: Node, b: Node) -> Point:
        """Inwards, and a little to one side, which parts an arrow from the one that comes back."""
        x, y = (a.x + b.x + 2 * middle_x) / 4, (a.y + b.y + 2 * middle_y) / 4
        return x + (b.y - a.y) * 0.08, y - (b.x - a.x) * 0.08

    return Drawing(width, height, nodes, list(_arrows(nodes, edges, bend)))


def column(sizes: Sequence[int], edges: Sequence[Edge]) -> Drawing:
    """For a narrow screen: the nodes below each other, and the arrows in arcs to their left."""
    nodes = [
        Node(96, y := 24 + 44 * row, radius, 118, y - 2, "start")
        for row, radius in enumerate(_radii(sizes, largest=16))
    ]

    def bend(a: Node, b: Node) -> Point:
        reach = 30 + 150 * sqrt(abs(a.y - b.y) / nodes[-1].y)
        return 96 - reach * (1 if a.y < b.y else 0.8), (a.y + b.y) / 2

    return Drawing(300, 44 * len(nodes) + 4, nodes, list(_arrows(nodes, edges, bend)))


def _radii(sizes: Sequence[int], largest: int) -> list[float]:
    most = max([*sizes, 10])
    return [4 + (largest - 4) * sqrt(size / most) for size in sizes]


def _arrows(nodes: list[Node], edges: Sequence[Edge], bend: Callable[[Node, Node], Point]) -> Iterator[Arrow]:
    heaviest = max([20, *(edge.weight for edge in edges)])
    for edge in sorted(edges):
        start, end = nodes[edge.source], nodes[edge.target]
        control = bend(start, end)
        points = (*_on_rim(start, control, 1), *control, *_on_rim(end, control, 7))
        width = 0.8 + 3.2 * (log1p(edge.weight) / log1p(heaviest)) ** 2
        yield Arrow(edge, "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(*points), width)


def _on_rim(node: Node, towards: Point, gap: float) -> Point:
    dx, dy = towards[0] - node.x, towards[1] - node.y
    share = (node.radius + gap) / (hypot(dx, dy) or 1)
    return node.x + dx * share, node.y + dy * share
