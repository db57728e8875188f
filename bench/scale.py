"""Time and memory at full size and at a tenth: python bench/scale.py [build] [import]"""

import base64
import json
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import count, cycle, islice

from common import data, vlb, work

from vlb.grouping import group_by


def grown_coco(folder, images):
    """Real images' annotations and captions, repeated under new ids: 7.5 and 5 per image."""
    instances = json.loads((data("coco") / "instances.json").read_text())
    captions = json.loads((data("coco") / "captions.json").read_text())["annotations"]
    objects, texts = (
        group_by(rows, lambda row: row["image_id"]) for rows in (instances["annotations"], captions)
    )
    ids, grown, annotations, written = count(), [], [], []
    for number, image in enumerate(islice(cycle(instances["images"]), images)):
        grown.append(image | {"id": number, "file_name": f"{number:012d}.jpg"})
        for source, target in ((objects, annotations), (texts, written)):
            target += [
                row | {"id": next(ids), "image_id": number} for row in source.get(image["id"], ())
            ]
    whole = instances | {"images": grown, "annotations": annotations[: images * 15 // 2]}
    (folder / "instances.json").write_text(json.dumps(whole))
    (folder / "captions.json").write_text(json.dumps({"annotations": written}))


def grown_tsv(path, size):
    """Bytes after a JPEG's end make every row's image a different file."""
    photographs = [file.read_bytes() for file in sorted((data("coco") / "images").iterdir())]
    with path.open("w") as file:
        file.write("index\tquestion\tA\tB\tanswer\timage\n")
        for index, photograph in enumerate(cycle(photographs)):
            image = base64.b64encode(photograph + str(index).encode()).decode()
            file.write(f"{index}\tWhat is shown?\ta cup\ta hat\tA\t{image}\n")
            if file.tell() >= size:
                return


def main(*parts):
    folder = work("scale")
    for images in (4_000, 40_000) if "build" in parts else ():
        # A child's peak memory starts from its parent's, so the input is made elsewhere.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(grown_coco, folder, images).result()
        files = [f"--{key}={folder / key}.json" for key in ("instances", "captions")]
        for kind in ("pope", "foil"):
            print(
                "{}, {:,} images: {:.1f} s, {:.0f} MB".format(
                    kind, images, *vlb("build", kind, *files, "--out", folder / kind)
                )
            )
    for size in (200 * 10**6, 2 * 10**9) if "import" in parts else ():
        grown_tsv(folder / "big.tsv", size)
        print(
            "TSV of {:,} bytes: {:.1f} s, {:.0f} MB".format(
                size, *vlb("import", "tsv", folder / "big.tsv", "--out", folder / f"tsv{size}")
            )
        )
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:] or ("build", "import"))
