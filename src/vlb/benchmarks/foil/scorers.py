"""Models as FOIL's miners and text-only filters."""

from collections.abc import Callable, Sequence

from vlb.benchmarks.foil.balancing import TextScorer
from vlb.benchmarks.foil.build import Miner
from vlb.errors import VlbError
from vlb.inference.captions import caption_request
from vlb.models.chat import Chat
from vlb.models.embedder import Embedder, cosines
from vlb.store.images import ImageStore

Groups = Sequence[Sequence[str]]


def _likelihoods(chat: Chat, sha: str | None, groups: Groups) -> list[list[float]]:
    replies = chat.ask(caption_request(sha, group) for group in groups)
    if failed := next((reply for reply in replies if reply.scores is None), None):
        raise VlbError(f"model '{chat.name}' cannot score a caption: {failed.detail}")
    return [reply.scores or [] for reply in replies]


def text_filter(chat: Chat) -> TextScorer:
    return lambda groups: _likelihoods(chat, None, groups)


def captioner_miner(chat: Chat, stored: Callable[[str], str]) -> Miner:
    return lambda name, groups: _likelihoods(chat, stored(name), groups)


def embedder_miner(embedder: Embedder, stored: Callable[[str], str], images: ImageStore) -> Miner:
    def similarities(name: str, groups: Groups) -> list[list[float]]:
        sha = stored(name)
        picture = embedder.images(sha, [images.pixels(sha)])
        return [cosines(picture, embedder.texts(group, sha))[0].tolist() for group in groups]

    return similarities
