"""How many POPE samples each operator applies to and gets accepted, with contact sheets."""

import json
from collections import Counter

from common import coco, run_study
from PIL import Image, ImageDraw

from vlb.store.images import ImageStore

OPERATORS = ["V1", "V2", "V3", "L1", "L2", "L3", "L4"]


def contact_sheet(samples, store, path):
    accepted = {s["cluster"]: s for s in samples if s["variant"]["status"] == "accepted"}
    sheet = Image.new("RGB", (1600, 1200), "white")
    for number, sample in enumerate(list(accepted.values())[:16]):
        image, step = (
            Image.fromarray(store.pixels(sample["parts"][0]["sha256"])),
            sample["variant"]["steps"][0],
        )
        x, y, width, height = step["box"]
        draw = ImageDraw.Draw(image)
        if "object" in step:
            draw.rectangle((x - 4, y - 4, x + width + 4, y + height + 4), outline="yellow")
            draw.text(
                (5, 5), step["object"], "yellow", font_size=28, stroke_width=2, stroke_fill="black"
            )
        image.thumbnail((396, 296))
        sheet.paste(image, (number % 4 * 400, number // 4 * 300))
    sheet.save(path)


def main():
    results = run_study(
        "yields", "variants", benchmarks={"coco": coco()}, variants=OPERATORS, evaluate=[], shards=2
    )
    for operator in OPERATORS:
        with (results / "variants/coco" / operator / "seed0/samples.jsonl").open() as file:
            samples = [json.loads(line) for line in file]
        count = Counter(sample["variant"]["status"] for sample in samples)
        applies = len(samples) - count["not_applicable"]
        print(
            f"{operator}: applies to {applies / len(samples):.1%} of {len(samples)}, accepted "
            f"{count['accepted'] / applies:.1%}"
        )
        if operator.startswith("V"):
            contact_sheet(
                samples, ImageStore(results / "images"), results.parent / f"{operator}.png"
            )


if __name__ == "__main__":
    main()
