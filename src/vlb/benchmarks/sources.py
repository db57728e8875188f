"""From a benchmark's settings to its folder, and to the cut-outs for its variants."""

from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from vlb.benchmarks.coco import Coco, read_coco
from vlb.benchmarks.cutouts import collect_cutouts
from vlb.benchmarks.draft import ImageSource, folder_source, write_benchmark
from vlb.benchmarks.pope import build_pope
from vlb.config.benchmarks import BenchmarkSettings
from vlb.config.bootstrap import Bootstrap
from vlb.errors import VlbError
from vlb.models.editors.cutouts import Cutout
from vlb.records import BenchmarkInfo
from vlb.store.workspace import Workspace

# With fewer kinds of cut-out than this, an image's questions can rule out every one of them.
_ENOUGH_LABELS = 10


@dataclass(frozen=True)
class Photographs:
    coco: Coco
    images: ImageSource | None


def demo_photographs() -> Photographs:
    package = find_spec("skimage")
    if package is None or package.origin is None:
        raise VlbError("the demo's photographs come with scikit-image: pip install scikit-image")
    folder = Path(__file__).with_name("demo")
    coco = read_coco(folder / "instances.json", folder / "captions.json")
    return Photographs(coco, folder_source(Path(package.origin).with_name("data")))


class Sources:
    def __init__(self, settings: BenchmarkSettings, workspace: Workspace) -> None:
        self._settings = settings
        self._workspace = workspace

    @cached_property
    def photographs(self) -> Photographs:
        settings = self._settings
        if settings.instances is None:
            return demo_photographs()
        images = folder_source(settings.images) if settings.images else None
        return Photographs(read_coco(settings.instances, settings.captions), images)

    def write(self, folder: Path) -> BenchmarkInfo:
        draft = build_pope(self.photographs.coco, self._settings)
        draft.images = self.photographs.images
        return write_benchmark(
            draft, folder, self._workspace.images, self._settings.annotation_frame
        )

    def cutouts(self, bootstrap: Bootstrap) -> list[Cutout]:
        if named := next((editor.cutouts for editor in bootstrap.composite_editors), None):
            found = self._cut(Photographs(read_coco(named.instances), folder_source(named.images)))
            if not found:
                raise VlbError(f"{named.instances} has no whole, unoccluded object with a mask")
            return found
        found = self._cut(self.photographs)
        if len({cutout.label for cutout in found}) < _ENOUGH_LABELS:
            found += [cutout for cutout in self._cut(demo_photographs()) if cutout not in found]
        return found

    def _cut(self, photographs: Photographs | None) -> list[Cutout]:
        if photographs is None or photographs.images is None:
            return []
        frame = self._settings.annotation_frame
        return collect_cutouts(photographs.coco, photographs.images, self._workspace.images, frame)
