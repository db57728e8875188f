import io
import json
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import skimage.data
from PIL import Image
from support.project import rows

from vlb.audit.overlap import vectors
from vlb.audit.overlap.copies import is_copy
from vlb.audit.overlap.corpus import parts_of, picture_of
from vlb.audit.overlap.search import merged, search
from vlb.audit.overlap.thresholds import worn_copy
from vlb.audit.overlap.vectors import embedded, own_blocks, precomputed_blocks
from vlb.config.overlap import Corpus
from vlb.errors import VlbError
from vlb.store.files import link_or_copy
from vlb.store.pixels import decode, encode_png


def write_tar(path, members):
    with tarfile.open(path, "w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def flat(value):
    return encode_png(np.full((8, 8, 3), (value, 9, 9), np.uint8))


class MeanColour:
    identity, seen = "1", 0

    def uncached(self, pictures):
        self.seen += len(pictures)
        return np.array([picture.mean(axis=(0, 1)) for picture in pictures])


@pytest.mark.parametrize("shards", [1, 3])
def test_search_equals_brute_force_whatever_the_blocks_and_shards(tmp_path, monkeypatch, shards):
    monkeypatch.setattr(vectors, "BLOCK", 16)
    corpus, queries = np.split(np.random.default_rng(0).normal(size=(110, 4)), [100])
    for folder in ("img_emb", "metadata"):
        (tmp_path / folder).mkdir()
    np.save(tmp_path / "img_emb/img_emb_0.npy", corpus * 7)
    described = pa.table(
        {"url": [f"u{n}" for n in range(100)], "caption": [f"c{n}" for n in range(100)]}
    )
    pq.write_table(described, tmp_path / "metadata/metadata_0.parquet", row_group_size=7)
    names = list("abcdefghij")
    found = merged(
        [
            search(names, queries, precomputed_blocks(tmp_path, n, shards), 0.85)
            for n in range(shards)
        ]
    )
    cosines = vectors.unit_length(queries) @ vectors.unit_length(corpus).T
    expected = [
        (name, f"u{n}", f"c{n}")
        for name, own in zip(names, cosines, strict=True)
        for n in np.argsort(-own)[:5]
        if own[n] > 0.85
    ]
    assert [(m.image, m.entry.name, m.entry.caption) for m in found.matches] == expected
    assert (found.searched, 20 < len(expected) < 50) == (100, True)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones((3, 5)), "its vectors have 5 dimensions"),
        (np.array([[1, 1], [np.nan, 1]]), "row 1: the vector holds a NaN"),
        (np.ones(4), "one row of floats per image"),
        (np.array([{}]), "not a whole .npy file"),
        (np.ones((0, 2)), "no image that can be read"),
    ],
)
def test_bad_vectors_are_refused(tmp_path, array, message):
    np.save(tmp_path / "v.npy", array)
    with pytest.raises(VlbError, match=message):
        merged([search(["a"], np.ones((1, 2)), precomputed_blocks(tmp_path / "v.npy", 0, 1), 0.9)])


def test_a_shard_s_pictures_keep_their_captions_and_a_broken_one_is_counted(tmp_path, workspace):
    members = {
        "d/1.txt": b"red",
        "d/1.png": flat(250),
        "d/2.jpg": b"<html>",
        "d/3.left.png": flat(9),
        "d/._3.png": b"",
        "d/3.json": b"{}",
    }
    corpus = Corpus(webdataset=write_tar(tmp_path / "0.tar", members))
    link_or_copy(
        embedded(parts_of(corpus)[0], MeanColour(), workspace.cache), tmp_path / "v/0.parquet"
    )
    found = search(["q"], np.array([[250, 9, 9]]), own_blocks(tmp_path / "v"), 0.99)
    assert (found.searched, found.unreadable, [m.entry.caption for m in found.matches]) == (
        2,
        1,
        ["red"],
    )
    assert picture_of(corpus, found.matches[0].entry) == flat(250)
    corpus.path.write_bytes(corpus.path.read_bytes()[:1560])
    with pytest.raises(VlbError, match="not a whole, uncompressed tar"):
        list(parts_of(corpus)[0].read())


def test_only_changed_pictures_are_embedded_again(tmp_path, workspace):
    folder, embedder = tmp_path / "corpus", MeanColour()
    folder.mkdir()

    def cost():
        embedder.seen = 0
        for part in parts_of(Corpus(images=folder)):
            embedded(part, embedder, workspace.cache)
        return embedder.seen

    for number in range(5):
        (folder / f"{number}.png").write_bytes(flat(number))
    (folder / "1.txt").write_bytes("café".encode("latin-1"))
    assert cost() == 5
    (folder / "0.png").touch()
    assert cost() == 0
    (folder / "0.png").write_bytes(flat(77))
    assert cost() == 1
    part = parts_of(Corpus(images=folder))[0]
    file = embedded(part, embedder, workspace.cache)
    count = pq.read_table(file).num_rows
    file.write_bytes(b"torn")
    assert cost() == count == pq.read_table(file).num_rows


def test_copies_are_told_from_look_alikes():
    left, right, _ = skimage.data.stereo_motorcycle()
    cat = skimage.data.chelsea()
    squashed = np.asarray(Image.fromarray(cat).resize((224, 224)))
    assert [
        is_copy(cat, own) for own in (decode(worn_copy(cat)), squashed, cat[40:260, 90:400])
    ] == [True] * 3
    assert is_copy(np.pad(cat, ((150, 150), (225, 225), (0, 0))), cat)
    assert [is_copy(left, own) for own in (right, cat, np.zeros_like(left), left[:1, :1])] == [
        False
    ] * 4


@pytest.mark.real_model
@pytest.mark.slow
def test_planted_copies_are_found_through_the_workflow_with_a_real_encoder(project):
    photographs = {
        name: getattr(skimage.data, name)() for name in ("chelsea", "coffee", "astronaut", "rocket")
    }
    for folder in ("photos", "web"):
        (project.folder / folder).mkdir()
    for name, pixels in photographs.items():
        (project.folder / f"photos/{name}.png").write_bytes(encode_png(pixels))
    (project.folder / "q.csv").write_text(
        "image,question,answer\n"
        + "".join(
            f"{n}.png,Is there a cat?,{'yes' if n == 'chelsea' else 'no'}\n" for n in photographs
        )
    )
    write_tar(
        project.folder / "web/0.tar",
        {"1.jpg": worn_copy(photographs["chelsea"]), "1.txt": b"<b>a tabby</b>"},
    )
    write_tar(
        project.folder / "web/1.tar",
        {
            "2.png": encode_png(photographs["coffee"]),
            "3.jpg": worn_copy(skimage.data.hubble_deep_field()),
        },
    )
    project.config |= {
        "benchmarks": {"q": {"format": "csv", "path": "q.csv", "images": "photos"}},
        "variants": ["L4", "blind"],
        "overlap": {
            "corpora": {"web": {"webdataset": "web"}},
            "encoder": "facebook/dinov2-small",
            "reader": "seer",
        },
    }
    project.server.script = lambda call: "Yes" if "tabby" in call.text else "No"
    assert "resemble one in the training corpus web" in " ".join(project.run().split())
    for variant in ("original", "L4"):
        found = {
            r["metric"]: float(r["value"])
            for r in rows(project.results / "overlap/q/rates.csv", variant=variant)
        }
        assert found == {
            "image_only": 0.5,
            "copies": 0.5,
            "image_text": 0.25,
            "image_text_by_chance": 0,
        }
    matches = json.loads((project.results / "overlap/q/web.json").read_text())["matches"]
    assert {m["entry"]["name"]: m["relation"] for m in matches} == {
        "1.jpg": "copy",
        "2.png": "identical",
    }
    assert "&lt;b&gt;a tabby" in (project.results / "report.html").read_text()
