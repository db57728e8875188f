"""From a benchmark's settings to its folder, and to the cut-outs for its variants."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vlb.benchmarks.coco import Coco, read_coco
from vlb.benchmarks.cutouts import collect_cutouts
from vlb.benchmarks.datasets import DATASETS, check_manual_download, remote_images
from vlb.benchmarks.draft import Draft, ImageSource, folder_source, write_benchmark
from vlb.benchmarks.foil import scorers
from vlb.benchmarks.foil.build import Miner, build_foil
from vlb.benchmarks.labelling import label_photographs, tabulated_objects
from vlb.benchmarks.pope import build_pope
from vlb.benchmarks.readers import READERS
from vlb.benchmarks.readers.plugin import read_by_plugin
from vlb.benchmarks.readers.reading import narrowed
from vlb.config.benchmarks import BenchmarkSettings, CocoBuild, FoilBuild, Imported, PopeBuild
from vlb.config.bootstrap import Bootstrap
from vlb.config.models import ChatModel
from vlb.errors import VlbError, located
from vlb.hashing import file_digest
from vlb.memory import without_cycle_collection
from vlb.models.chat import Chat
from vlb.models.editors.cutouts import Cutout
from vlb.models.embedder import Embedder
from vlb.records import BenchmarkInfo
from vlb.scoring.suites import MME_TASKS
from vlb.store.archives import unpack
from vlb.store.downloads import Downloader
from vlb.store.pixels import normalise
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


@dataclass
class Sources:
    settings: BenchmarkSettings
    workspace: Workspace
    models: Mapping[str, ChatModel] = field(default_factory=dict)
    datasets: Path = Path()
    """Where known downloads are kept."""
    downloader: Downloader = field(default_factory=Downloader)
    labels: Path | None = None
    """The COCO file that `label` made, for photographs that came without one."""

    def label(self, skipping: list[Path]) -> dict[str, Any]:
        settings = self.settings
        assert isinstance(settings, PopeBuild)
        assert settings.images
        if settings.objects:
            return tabulated_objects(settings.objects, settings.images)
        return label_photographs(
            settings.images, settings.labeller, settings.categories, self.workspace, skipping
        )

    @cached_property
    def _images(self) -> ImageSource | None:
        if self.settings.images:
            return folder_source(self.settings.images)
        dataset = DATASETS.get(self.settings.dataset or "")
        return remote_images(dataset, self.datasets, self.downloader) if dataset else None

    @cached_property
    def photographs(self) -> Photographs | None:
        """The annotated images, where there are any."""
        settings = self.settings
        if settings.dataset == "demo":
            return demo_photographs()
        instances = settings.instances or self.labels
        captions = settings.captions if isinstance(settings, CocoBuild) else None
        if isinstance(settings, CocoBuild) and settings.dataset:
            dataset = DATASETS[settings.dataset]
            instances = self.datasets / dataset.folder / dataset.path
            captions = instances.with_name(instances.name.replace("instances", "captions"))
        if instances is None:
            return None
        return Photographs(
            read_coco(instances, captions, outlines=self._images is not None), self._images
        )

    @without_cycle_collection()
    def write(self, folder: Path, with_pixels: bool | None = None) -> BenchmarkInfo:
        """By default the images are stored if they are to be had."""
        settings = self.settings
        draft = self._draft(settings)
        if with_pixels is False:
            draft.images = None
        if with_pixels and draft.clusters and draft.images is None:
            raise VlbError(
                f"its images, such as '{next(iter(draft.clusters))}', were not found; set 'images'"
            )
        return write_benchmark(draft, folder, self.workspace.images, settings.annotation_frame)

    def fetch_images(self) -> None:
        """Downloads every image that `write` can need, without loading a model."""
        settings = self.settings
        if isinstance(settings, FoilBuild):
            # `balanced` keeps a part of what these two find.
            splits = ["train", "test"] if "balanced" in settings.splits else settings.splits
            settings = settings.model_copy(update={"miner": None, "splits": splits})
        draft = self._draft(settings)
        deque(draft.images(list(draft.clusters)) if draft.images else (), maxlen=0)

    def _draft(self, settings: BenchmarkSettings) -> Draft:
        return self._imported(settings) if isinstance(settings, Imported) else self._built(settings)

    def _built(self, settings: PopeBuild | FoilBuild) -> Draft:
        assert self.photographs
        coco = self.photographs.coco
        if isinstance(settings, PopeBuild):
            draft = build_pope(coco, settings)
        else:
            chats = (Chat(own.model, own, self.workspace) for own in settings.filter_models)
            draft = build_foil(
                coco, settings, self._miner(settings), [*map(scorers.text_filter, chats)]
            )
        draft.images = self.photographs.images
        return draft

    def _miner(self, settings: FoilBuild) -> Miner | None:
        if settings.miner is None:
            return None
        source = self.photographs.images if self.photographs else None
        if source is None:
            raise VlbError("mining needs the images")

        def stored(name: str) -> str:
            file = next(iter(source([name])))
            with located(file.where):
                return self.workspace.images.put(normalise(file.data).data)

        if name := settings.miner.captioner:
            return scorers.captioner_miner(Chat(name, self.models[name], self.workspace), stored)
        assert settings.miner.embedder
        return scorers.embedder_miner(
            Embedder(settings.miner.embedder, self.workspace), stored, self.workspace.images
        )

    def _imported(self, settings: Imported) -> Draft:
        if settings.dataset:
            check_manual_download(settings.dataset, self.datasets)
            dataset = DATASETS[settings.dataset]
            path = self.datasets / dataset.folder / dataset.path
            update = {"format": dataset.format, "protocol": settings.protocol or dataset.protocol}
            settings = settings.model_copy(update=update)
        else:
            assert settings.path
            path = (
                self._unpacked(settings.path) if settings.path.suffix == ".zip" else settings.path
            )
        read = READERS.get(settings.format or "", read_by_plugin)
        draft = narrowed(read(path, settings), settings, self._images)
        draft.coco = self.photographs.coco if self.photographs else None
        if draft.protocol == "mme" and (tasks := len({s.subset for s in draft.samples})) < len(
            MME_TASKS
        ):
            draft.notes.append(
                f"It has {tasks} of MME's {len(MME_TASKS)} tasks, so its totals are not the "
                f"leaderboard's."
            )
        return draft

    def _unpacked(self, archive: Path) -> Path:
        folder = self.workspace.cache.root / "archives" / file_digest(archive)[:32]
        unpack(archive, folder)
        return folder

    def cutouts(self, bootstrap: Bootstrap) -> list[Cutout]:
        if named := next((editor.cutouts for editor in bootstrap.composite_editors), None):
            found = self._cut(Photographs(read_coco(named.instances), folder_source(named.images)))
            if not found:
                raise VlbError(f"{named.instances} has no whole, unoccluded object with a mask")
            return found
        # An import's annotations may cover images that its folder lacks.
        found = self._cut(self.photographs) if isinstance(self.settings, CocoBuild) else []
        if len({cutout.label for cutout in found}) < _ENOUGH_LABELS:
            found += [cutout for cutout in self._cut(demo_photographs()) if cutout not in found]
        return found

    def _cut(self, photographs: Photographs | None) -> list[Cutout]:
        if photographs is None or photographs.images is None:
            return []
        frame = self.settings.annotation_frame
        return collect_cutouts(photographs.coco, photographs.images, self.workspace.images, frame)
