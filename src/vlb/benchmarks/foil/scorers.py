"""Models as FOIL's miners and text-only filters."""

from collections.abc import Sequence

from vlb.benchmarks.core.sources import Sources
from vlb.benchmarks.foil.balancing import TextScorer
from vlb.benchmarks.foil.build import Miner
from vlb.benchmarks.foil.likelihood import caption_request
from vlb.benchmarks.foil.settings import FoilBuild
from vlb.errors import VlbError, located
from vlb.models.chat import Chat
from vlb.models.embedder import Embedder, cosines
from vlb.store.originals import stored_form

Groups = Sequence[Sequence[str]]


def _likelihoods(chat: Chat, sha: str | None, groups: Groups) -> list[list[float]]:
    replies = chat.ask(caption_request(sha, group) for group in groups)
    if failed := next((reply for reply in replies if reply.scores is None), None):
        raise VlbError(f"model '{chat.name}' cannot score a caption: {failed.detail}")
    return [reply.scores or [] for reply in replies]


def text_filter(chat: Chat) -> TextScorer:
    return lambda groups: _likelihoods(chat, None, groups)


def miner_of(settings: FoilBuild, sources: Sources) -> Miner | None:
    if settings.miner is None:
        return None
    workspace = sources.workspace
    images = sources.photographs.images if sources.photographs else None
    if images is None:
        raise VlbError("mining needs the images")

    def stored(name: str) -> str:
        file = next(iter(images([name])))
        with located(file.where):
            return workspace.images.put(stored_form(file.data, workspace).data)

    if captioner := settings.miner.captioner:
        chat = Chat(captioner, sources.models[captioner], workspace)
        return lambda name, groups: _likelihoods(chat, stored(name), groups)
    assert settings.miner.embedder
    embedder = Embedder(settings.miner.embedder, workspace)

    def similarities(name: str, groups: Groups) -> list[list[float]]:
        sha = stored(name)
        picture = embedder.images(sha, [workspace.images.pixels(sha)])
        return [cosines(picture, embedder.texts(group, sha))[0].tolist() for group in groups]

    return similarities
