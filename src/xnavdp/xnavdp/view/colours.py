"""The colours that every view of the stack shares."""

from xnavdp.perception import grid

Colour = tuple[int, int, int]

PLAN, GOAL, ROUTE, REMEMBERED = (24, 96, 200), (20, 150, 70), (0, 160, 160), (225, 160, 160)
CELL_COLOURS = {
    grid.FREE: (150, 205, 235),
    grid.HIDDEN: (170, 170, 170),
    grid.BLANK: (240, 170, 60),
    grid.DROP: (130, 70, 200),
    grid.OBSTACLE: (200, 40, 40),
}

_POOR_SCORE = 3.0


def of_score(score: float, best: float) -> Colour:
    """From green for the best to red."""
    poor = min((best - score) / _POOR_SCORE, 1.0)
    return round(40 + 190 * poor), round(180 - 120 * poor), 70
