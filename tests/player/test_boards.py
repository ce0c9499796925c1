from itertools import combinations
from xml.etree import ElementTree

from app.puzzles.towers import LONDON
from app.reports.figures.boards import BALLS, board_in_words, board_svg


def luminance(colour):
    """WCAG's relative luminance."""
    channels = [int(colour[start : start + 2], 16) / 255 for start in (1, 3, 5)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(first, second):
    dark, light = sorted(map(luminance, (first, second)))
    return (light + 0.05) / (dark + 0.05)


def test_balls_differ_in_symbol_and_in_lightness():
    for first, second in combinations(BALLS.values(), 2):
        assert first.symbol != second.symbol
        assert contrast(first.fill, second.fill) > 2


def test_symbols_and_outlines_have_the_contrast_that_wcag_asks_of_graphics():
    for ball in BALLS.values():
        assert contrast(ball.ink, ball.fill) >= 3
        assert contrast(ball.edge, "#ffffff") >= 3


def test_each_ball_is_drawn_on_its_peg_above_the_one_below():
    for board in LONDON.moves:
        picture = ElementTree.fromstring(board_svg(LONDON.capacities, board))
        places = {
            ball.get("data-ball"): ball.get("transform").removeprefix("translate(")[:-1].split()
            for ball in picture.findall("*[@data-ball]")
        }
        lowest_first = sorted(places, key=lambda colour: -int(places[colour][1]))
        stacks = [
            "".join(colour for colour in lowest_first if places[colour][0] == peg.get("data-x"))
            for peg in picture.findall("*[@data-peg]")
        ]
        assert "/".join(stacks) == board


def test_a_peg_is_as_tall_as_the_tower_says():
    assert board_svg((3, 3, 3), "RG/B/") != board_svg((3, 2, 1), "RG/B/")


def test_a_label_stays_text():
    label = '"><script>&'
    assert (
        ElementTree.fromstring(board_svg(LONDON.capacities, "RG/B/", label)).get("aria-label")
        == label
    )


def test_a_board_is_described_peg_by_peg():
    words = "tall peg: red under green; middle peg: blue; short peg: empty"
    assert board_in_words("RG/B/") == words
