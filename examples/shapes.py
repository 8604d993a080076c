"""A small detection data set for the examples: coloured shapes, with VOC annotations, in two LMDBs."""

import random
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageDraw

CLASSES = ["ellipse", "rectangle", "triangle"]  # numbered from 1, since 0 is the background
PICTURE = 160, 128  # width and height


def draw_picture(path: Path) -> None:
    """Draws a few shapes on a blotchy ground, and writes their VOC annotation beside the picture."""
    blotches = bytes(random.randrange(70, 180) for _ in range(6 * 5 * 3))
    picture = Image.frombytes("RGB", (6, 5), blotches).resize(PICTURE, Image.Resampling.BICUBIC)
    pen, boxes, objects = ImageDraw.Draw(picture), [], ""
    for _ in range(4):
        name, width, height = random.choice(CLASSES), random.randint(28, 60), random.randint(28, 60)
        x1, y1 = random.randrange(PICTURE[0] - width), random.randrange(PICTURE[1] - height)
        x2, y2 = x1 + width, y1 + height
        if any(x1 < box[2] and box[0] < x2 and y1 < box[3] and box[1] < y2 for box in boxes):
            continue
        boxes.append((x1, y1, x2, y2))
        colour = tuple(random.choice([random.randrange(60), random.randrange(200, 256)]) for _ in "RGB")
        if name == "triangle":
            pen.polygon([(x1, y2), (random.randint(x1, x2), y1), (x2, y2)], colour)
        else:
            (pen.ellipse if name == "ellipse" else pen.rectangle)(boxes[-1], colour)
        corners = f"<xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax>"
        objects += f"<object><name>{name}</name><bndbox>{corners}</bndbox></object>"
    picture.save(path, quality=90)
    size = f"<size><width>{PICTURE[0]}</width><height>{PICTURE[1]}</height></size>"
    path.with_suffix(".xml").write_text(f"<annotation>{size}{objects}</annotation>\n")


def draw_data_set(folder: Path, part: str, count: int) -> None:
    (folder / part).mkdir(parents=True)
    for number in range(count):
        draw_picture(folder / part / f"{number}.jpg")
    (folder / f"{part}.txt").write_text("".join(f"{part}/{n}.jpg {part}/{n}.xml\n" for n in range(count)))


def convert(folder: Path) -> None:
    """Makes the label map and the two LMDBs, with the same commands as for any data set."""

    def tool(command: str) -> None:
        subprocess.run([sys.executable, "-m", "caffe", *command.split()], cwd=folder, check=True)

    (folder / "classes.txt").write_text("\n".join(CLASSES) + "\n")
    tool("create_label_map -include_background classes.txt labelmap.prototxt")
    for part in "train", "test":
        flags = "-anno_type detection -label_map_file labelmap.prototxt -encoded"
        tool(f"convert_annoset {flags} ./ {part}.txt {part}_lmdb")


def prepare(folder: Path, pictures: int, test_pictures: int) -> None:
    random.seed(1)
    draw_data_set(folder, "train", pictures)
    draw_data_set(folder, "test", test_pictures)
    convert(folder)
