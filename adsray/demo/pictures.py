"""Draws the scenes of made-up ads."""

from collections.abc import Callable
from itertools import product
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

SIZE = WIDTH, HEIGHT = 960, 540
Canvas = ImageDraw.ImageDraw
Colour = tuple[int, ...]


class Brand(NamedTuple):
    name: str
    colour: str
    slogan: str


def _near(random: Random, *colour: int) -> Colour:
    return tuple(min(max(level + random.randint(-25, 25), 0), 255) for level in colour)


def _fade(canvas: Canvas, top: int, bottom: int, first: Colour, last: Colour) -> None:
    for y in range(top, bottom):
        share = (y - top) / (bottom - top)
        canvas.line(
            (0, y, WIDTH, y), tuple(round(a + share * (b - a)) for a, b in zip(first, last, strict=True))
        )


def _beach(canvas: Canvas, brand: Brand, random: Random) -> None:
    horizon, sun = random.randint(240, 290), random.randint(380, 700)
    _fade(canvas, 0, horizon, _near(random, 70, 140, 220), (255, 214, 170))
    canvas.circle((sun, horizon - 40), 62, (255, 244, 200))
    for x in random.sample(range(60, 900, 130), 3):
        y = random.randint(110, 170)
        canvas.rounded_rectangle((x, y, x + 150, y + 24), 12, (250, 240, 238))
        canvas.rounded_rectangle((x + 35, y - 18, x + 105, y + 20), 19, (250, 240, 238))
    _fade(canvas, horizon, HEIGHT, _near(random, 25, 105, 170), (110, 225, 215))
    for y in range(horizon + 8, horizon + 110, 12):
        x, half = sun + random.randint(-20, 20), random.randint(20, 60)
        canvas.line((x - half, y, x + half, y), (255, 236, 200), 3)
    canvas.ellipse((-400, 392, 1250, 800), "white")
    canvas.ellipse((-420, 404, 1230, 820), (243, 216, 164))
    for x in random.sample(range(330, 900, 170), 3):
        _parasol(canvas, x, random.randint(470, 505), brand.colour)
    _palm(canvas, random.randint(110, 190), random.randint(170, 210))


def _parasol(canvas: Canvas, x: int, ground: int, colour: str) -> None:
    canvas.ellipse((x - 70, ground - 10, x + 60, ground + 12), (222, 190, 138))
    canvas.line((x, ground - 120, x, ground), (120, 84, 56), 5)
    for stripe, angle in enumerate(range(180, 360, 36)):
        box = (x - 75, ground - 150, x + 75, ground - 60)
        canvas.pieslice(box, angle, angle + 36, "white" if stripe % 2 else colour)


def _palm(canvas: Canvas, x: int, top: int) -> None:
    canvas.line(
        [(x - 3 * step + step**2 / 12, top + 16 * step) for step in range(21)], (112, 78, 54), 16, "curve"
    )
    for reach, rise in [(-130, 20), (-110, 90), (-50, 130), (55, 130), (115, 85), (135, 15)]:
        spine = [(x + reach * step / 10, top - rise * step / 10 + 0.7 * step**2) for step in range(11)]
        below = [(across, down + step * (10 - step)) for step, (across, down) in enumerate(spine)]
        canvas.polygon(spine + below[::-1], (30, 110 + rise // 4, 80))


def _city(canvas: Canvas, brand: Brand, random: Random) -> None:
    _fade(canvas, 0, 440, _near(random, 18, 22, 64), (196, 92, 128))
    canvas.circle((random.randint(80, 880), 120), 34, (255, 246, 214))
    for left in range(-30, WIDTH, 70):
        canvas.rectangle((left, random.randint(190, 300), left + 70, 440), (74, 50, 104))
    for left in range(0, WIDTH, 120):
        top = random.randint(150, 320)
        canvas.rectangle((left + 12, top, left + 108, 440), (28, 28, 58))
        for x, y in product(range(left + 24, left + 100, 20), range(top + 14, 420, 24)):
            canvas.rectangle((x, y, x + 10, y + 12), random.choice([(255, 214, 130), (48, 50, 88)]))
    _fade(canvas, 440, HEIGHT, (58, 52, 80), (24, 24, 38))
    _car(canvas, random.randint(150, 600), brand.colour)


def _car(canvas: Canvas, x: int, colour: str) -> None:
    canvas.polygon([(x + 215, 468), (x + 420, 452), (x + 420, 512), (x + 215, 478)], (128, 112, 104))
    canvas.polygon([(x + 30, 460), (x + 62, 420), (x + 140, 420), (x + 182, 460)], colour)
    canvas.polygon([(x + 48, 455), (x + 68, 428), (x + 136, 428), (x + 164, 455)], (176, 208, 232))
    canvas.rounded_rectangle((x, 455, x + 220, 500), 16, colour)
    for wheel in (x + 48, x + 172):
        canvas.circle((wheel, 500), 21, "silver", "black", 10)


def _kitchen(canvas: Canvas, brand: Brand, random: Random) -> None:
    canvas.rectangle((0, 0, *SIZE), (240, 232, 216))
    for x, y in product(range(0, WIDTH, 60), range(200, 380, 30)):
        canvas.rectangle((x, y, x + 60, y + 30), "white", (222, 218, 208), 2)
    doors = _near(random, 96, 140, 128)
    for left in range(15, WIDTH - 100, 156):
        canvas.rounded_rectangle((left, -10, left + 150, 200), 6, doors)
        canvas.rounded_rectangle((left + 55, 172, left + 95, 179), 3, (232, 200, 130))
    _fade(canvas, 380, HEIGHT, (204, 156, 104), (150, 102, 62))
    for x in random.sample(range(120, 860, 180), 3):
        fruit = random.choice(["tomato", "orange", "yellowgreen"])
        for across, down in [(0, 365), (-38, 392), (38, 392), (0, 402)]:
            canvas.circle((x + across, down), 26, fruit, (120, 70, 40))
        canvas.pieslice((x - 80, 335, x + 80, 475), 0, 180, brand.colour)


def _product(canvas: Canvas, brand: Brand, random: Random) -> None:
    canvas.rectangle((0, 0, *SIZE), _near(random, 235, 235, 235))
    canvas.rectangle((455, 70, 505, 170), brand.colour)
    canvas.rectangle((448, 50, 512, 80), "silver")
    canvas.rounded_rectangle((385, 150, 575, 480), 50, brand.colour)
    canvas.rectangle((385, 270, 575, 360), "white")
    write(canvas, brand.name, (480, 315), 38, "black")


def _end_card(canvas: Canvas, brand: Brand, random: Random) -> None:
    canvas.rectangle((0, 0, *SIZE), brand.colour)
    write(canvas, brand.name, (480, 210), 130, "white")
    write(canvas, brand.slogan, (480, 350), 52, "white")


def write(
    canvas: Canvas, text: str, centre: tuple[int, int], size: int, colour: str, outline: int = 0
) -> None:
    font = ImageFont.load_default(size)
    canvas.text(centre, text, colour, font, anchor="mm", stroke_width=outline, stroke_fill="black")


class Setting(NamedTuple):
    paint: Callable[[Canvas, Brand, Random], None]
    tags: tuple[str, ...]
    caption: str
    pitch_hz: int
    interest: int

    def picture(self, brand: Brand, random: Random) -> Image.Image:
        picture = Image.new("RGB", SIZE)
        self.paint(ImageDraw.Draw(picture), brand, random)
        return picture


PLACES = [
    Setting(_beach, ("story", "outdoor"), "Summer is here", 392, 4),
    Setting(_city, ("story", "outdoor", "vehicle"), "Up all night", 196, 5),
    Setting(_kitchen, ("story", "indoor", "food_drink"), "Made at home", 294, 3),
]
PRODUCT = Setting(_product, ("product_shot", "food_drink"), "", 523, 2)
END_CARD = Setting(_end_card, ("end_card",), "", 659, 1)
