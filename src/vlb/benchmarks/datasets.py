"""The known downloads."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from vlb.benchmarks.draft import ImageFile, ImageSource, read_image_file
from vlb.errors import VlbError
from vlb.progress import track
from vlb.store.archives import unpack
from vlb.store.downloads import Downloader
from vlb.store.files import inside

_COCO = "http://images.cocodataset.org"
_POPE = "https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1b110ecce25696989577fad583b67d4239/output/coco"
_OWLEVAL = "https://raw.githubusercontent.com/X-PLUG/mPLUG-Owl/0f3068fdb47b77aedc71fc39f5735cd7aa35e8f9/mPLUG-Owl/OwlEval"
_VLMEVALKIT = "https://opencompass.openxlab.space/utils"
_DEMON = "https://drive.google.com/drive/folders/1x3O7brcJi4XJS2c6LLUpG5Xx0mg1WkRG"
_PARALLEL_IMAGES = 8


@dataclass(frozen=True)
class Remote:
    url: str
    checksum: str | None = None

    @property
    def name(self) -> str:
        return self.url.partition("?")[0].rpartition("/")[2]


@dataclass(frozen=True)
class Dataset:
    folder: str
    """Data sets that come from one download share their folder."""
    files: tuple[Remote, ...]
    format: str
    path: str = ""
    """What the reader is given, within the folder."""
    protocol: str | None = None
    images: tuple[str, str] | None = None
    """The folder in which single images are kept, and the URL that they come from."""


def _coco_images(part: str) -> tuple[str, str]:
    return f"coco-images/{part}", f"{_COCO}/{part}"


def _coco(year: int, part: str) -> Dataset:
    archive = Remote(f"{_COCO}/annotations/annotations_trainval{year}.zip")
    path = f"annotations/instances_{part}{year}.json"
    return Dataset(f"coco{year}", (archive,), "coco", path, images=_coco_images(f"{part}{year}"))


def _tsv(folder: str, path: str, md5: str, protocol: str) -> Dataset:
    remote = Remote(f"{_VLMEVALKIT}/{path}", f"md5:{md5}")
    return Dataset(folder, (remote,), "tsv", remote.name, protocol)


_POPE_FILES = tuple(
    Remote(f"{_POPE}/coco_pope_{split}.json", f"md5:{md5}")
    for split, md5 in (
        ("random", "dc9b6c41ad832c48da758cfa85b37d2c"),
        ("popular", "64902313fb995e09fa478de9741910d7"),
        ("adversarial", "3b1a278f8d61acd21b27020d0af817cb"),
    )
)
_FOIL_TEST = Remote(
    "https://www.dropbox.com/s/u4ntgo73szg6yai/foilv1.0_test_2017.json?dl=1",
    "sha256:7b37ab2a4e3dc911d006d5941919245c47d1e67d2ee29b4f7a87d5ecc9284642",
)
DATASETS = {
    "coco2014": _coco(2014, "val"),
    "coco2017": _coco(2017, "val"),
    "coco2014_train": _coco(2014, "train"),
    "coco2017_train": _coco(2017, "train"),
    "pope": Dataset("pope", _POPE_FILES, "pope", images=_coco_images("val2014")),
    "foil": Dataset("foil", (_FOIL_TEST,), "foil", _FOIL_TEST.name, images=_coco_images("val2014")),
    "mme": _tsv("mme", "VLMEval/MME.tsv", "b36b43c3f09801f5d368627fb92187c3", "mme"),
    "mmbench": _tsv(
        "mmbench",
        "benchmarks/MMBench/MMBench_DEV_EN.tsv",
        "b6caf1133a01c6bb705cf753bb527ed8",
        "mmbench",
    ),
    "mmbench_v11": _tsv(
        "mmbench_v11",
        "benchmarks/MMBench/MMBench_DEV_EN_V11.tsv",
        "30c05be8f2f347a50be25aa067248184",
        "mmbench",
    ),
    "seed": _tsv(
        "seed", "benchmarks/SEEDBench/SEEDBench_IMG.tsv", "68017231464752261a2526d6ca3a10c0", "seed"
    ),
    "coco_caption": _tsv(
        "coco_caption", "VLMEval/COCO_VAL.tsv", "72a5079dead060269ac222c5aa5128af", "captions"
    ),
    "owleval": Dataset(
        "owleval",
        (Remote(f"{_OWLEVAL}/questions.jsonl"),),
        "owleval",
        "questions.jsonl",
        images=("owleval-images", f"{_OWLEVAL}/cases"),
    ),
    "demon": Dataset("demon", (), "demon"),
}


def check_manual_download(name: str, root: Path) -> None:
    folder = root / DATASETS[name].folder
    if not DATASETS[name].files and not any(folder.rglob("core.json")):
        raise VlbError(
            f"DEMON is a manual download. Get it from {_DEMON} and unpack it into "
            f"{folder.absolute()}, so that each task has core/core.json and core/images"
        )


def download(folder: str, root: Path, downloader: Downloader) -> None:
    dataset = next(dataset for dataset in DATASETS.values() if dataset.folder == folder)
    for remote in dataset.files:
        path = downloader.fetch(remote.url, root / folder / remote.name, remote.checksum)
        if path.suffix == ".zip":
            try:
                unpack(path, path.parent, lambda name: "keypoints" not in name)
            except VlbError:
                # Without a checksum this is where damage shows; the next run fetches it anew.
                path.unlink()
                raise


def remote_images(dataset: Dataset, root: Path, downloader: Downloader) -> ImageSource | None:
    """Only the images that are asked for are fetched."""
    if dataset.images is None:
        return None
    folder, url = dataset.images

    def fetch(name: str) -> Path:
        return downloader.fetch(f"{url}/{quote(name)}", inside(root / folder, name), shared=True)

    def read(names: Sequence[str]) -> Iterator[ImageFile]:
        pool = ThreadPoolExecutor(_PARALLEL_IMAGES)
        try:
            for name, path in zip(track(names, "images"), pool.map(fetch, names), strict=True):
                yield read_image_file(name, path)
        finally:
            pool.shutdown(cancel_futures=True)

    return read
