"""Draws the scenes of made-up ads."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

SIZE = WIDTH, HEIGHT = 960, 540
Canvas = ImageDraw.ImageDraw


class Brand(NamedTuple):
    name: str
    colour: str
    slogan: str


def _near(random: Random, *colour: int) -> tuple[int, ...]:
    return tuple(min(max(level + random.randint(-25, 25), 0), 255) for level in colour)


def _beach(canvas: Canvas, brand: Brand, random: Random) -> None:
    horizon = random.randint(200, 280)
    canvas.rectangle((0, 0, *SIZE), _near(random, 130, 200, 250))
    canvas.circle((random.randint(150, 800), 100), 55, "gold")
    canvas.rectangle((0, horizon, *SIZE), _near(random, 20, 110, 190))
    canvas.rectangle((0, horizon + 120, *SIZE), _near(random, 235, 210, 150))
    for x in random.sample(range(100, 900, 160), 3):
        canvas.line((x, 350, x, 490), "white", 6)
        canvas.pieslice((x - 70, 300, x + 70, 420), 180, 360, brand.colour)


def _city(canvas: Canvas, brand: Brand, random: Random) -> None:
    canvas.rectangle((0, 0, *SIZE), _near(random, 25, 25, 70))
    for left in range(0, WIDTH, 120):
        top = random.randint(80, 300)
        canvas.rectangle((left + 8, top, left + 112, 440), _near(random, 60, 60, 75))
        for x, y in [(x, y) for x in range(left + 20, left + 100, 30) for y in range(top + 15, 420, 36)]:
            canvas.rectangle((x, y, x + 16, y + 20), random.choice(["khaki", "black"]))
    x = random.randint(150, 600)
    canvas.rounded_rectangle((x + 40, 420, x + 170, 480), 22, brand.colour)
    canvas.rounded_rectangle((x, 455, x + 220, 505), 18, brand.colour)
    for wheel in (x + 45, x + 175):
        canvas.circle((wheel, 505), 22, "black", "silver", 5)


def _kitchen(canvas: Canvas, brand: Brand, random: Random) -> None:
    canvas.rectangle((0, 0, *SIZE), _near(random, 225, 205, 175))
    for left in range(40, WIDTH - 100, 150):
        canvas.rectangle((left, 40, left + 135, 190), "sienna", "black", 3)
        canvas.circle((left + 115, 160), 6, "silver")
    canvas.rectangle((0, 380, *SIZE), _near(random, 140, 90, 50))
    for x in random.sample(range(120, 860, 180), 3):
        canvas.ellipse((x - 75, 410, x + 75, 470), "white")
        canvas.circle((x, 420), 30, random.choice(["red", "orange", "limegreen"]))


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
