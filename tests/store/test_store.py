import csv
import io
import os
import struct
import zipfile
import zlib
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from support.project import vlb
from support.samples import noise, sample

from vlb.errors import VlbError
from vlb.hashing import seeded_order
from vlb.records import Sample
from vlb.store.archives import unpack
from vlb.store.files import inside, read_records, write_lines
from vlb.store.pixels import decode, normalise
from vlb.store.spreadsheets import read_rows, write_rows


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def palette_with_a_clear_colour():
    image = Image.new("P", (8, 8), 1)
    image.putpalette([0, 0, 0, 9, 9, 9])
    return saved(image, transparency=1)


@pytest.mark.parametrize(
    ("file", "colour"),
    [
        (saved(Image.new("RGBA", (8, 8), (255, 0, 0, 0))), (255, 255, 255)),
        (saved(Image.new("LA", (8, 8), (0, 128))), (127, 127, 127)),
        (palette_with_a_clear_colour(), (255, 255, 255)),
        (saved(Image.new("RGB", (8, 8), (0, 102, 204)).convert("P")), (0, 102, 204)),
        (saved(Image.new("L", (8, 8), 70)), (70, 70, 70)),
        (saved(Image.fromarray(np.full((8, 8), 100 * 257, np.uint16))), (100, 100, 100)),
        (saved(Image.new("CMYK", (8, 8), (255, 0, 255, 0)), "JPEG"), (0, 255, 0)),
    ],
)
def test_every_colour_mode_becomes_plain_rgb(file, colour):
    stored = normalise(file).data
    assert Image.open(io.BytesIO(stored)).mode == "RGB"
    assert np.abs(decode(stored).astype(int) - colour).max() <= 1
    assert normalise(stored).data == stored


def test_a_plain_jpeg_is_kept_byte_for_byte():
    file = saved(Image.new("RGB", (8, 8), "red"), "JPEG")
    assert normalise(file).data == file


def test_bad_images_are_refused_by_cause():
    whole = saved(Image.effect_noise((64, 64), 50))
    header = b"IHDR" + struct.pack(">II", 10_000, 10_000) + whole[24:29]
    huge = whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]
    for file, cause in (
        (b"text", "not an image"),
        (whole[:900], "damaged"),
        (saved(Image.effect_noise((64, 64), 50).convert("RGB"), "JPEG")[:-200], "damaged"),
        (huge, "80,000,000 pixels"),
    ):
        with pytest.raises(VlbError, match=cause):
            normalise(file)


def test_a_changed_stored_image_is_never_served(workspace):
    sha = noise(workspace)
    workspace.images.find(sha).write_bytes(workspace.images.read(noise(workspace, 1)))
    with pytest.raises(VlbError, match="changed or damaged"):
        workspace.images.pixels(sha)


def test_a_torn_batch_is_recomputed_and_others_are_kept(workspace):
    def shelf():
        return workspace.cache.shelf("replies", "model", "image")

    shelf().put({"a": 1})
    (torn,) = workspace.cache.root.rglob("*.json")
    shelf().put({"b": 2})
    torn.write_bytes(torn.read_bytes()[:-1])
    assert shelf().fetch(["a", "b", "a"], lambda missing: [f"new {k}" for k in missing]) == [
        "new a",
        2,
        "new a",
    ]
    assert shelf()["a"] == "new a"


def test_readers_agree_on_duplicates_whatever_the_order_of_writing(workspace):
    for model, values in (("one", "xy"), ("other", "yx")):
        for value in values:
            workspace.cache.shelf("replies", model, "image").put({"key": value})
    assert len({workspace.cache.shelf("replies", m, "image")["key"] for m in ("one", "other")}) == 1


def test_pruning_takes_old_entries_and_leaves_results_their_images(workspace, tmp_path):
    sha = workspace.cache.images.put_pixels(np.zeros((4, 4, 3), np.uint8))
    workspace.images.adopt(sha, workspace.cache.images)
    workspace.cache.shelf("replies", "model", "image").put({"a": 1})
    os.utime(workspace.cache.images.find(sha), (0, 0))
    assert "Deleted 1 files" in vlb("cache", tmp_path / "cache", "--prune", 30)
    assert workspace.images.holds(sha)
    assert "a" in workspace.cache.shelf("replies", "model", "image")


def test_pruning_spares_a_folder_that_only_looks_like_a_cache(tmp_path):
    photograph = tmp_path / "data/v1/images/a.jpg"
    photograph.parent.mkdir(parents=True)
    photograph.write_text("mine")
    assert "Deleted 0 files" in vlb("cache", tmp_path / "data", "--prune", 0)
    assert photograph.exists()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def failing():
        yield "new"
        raise OSError("disk full")

    write_lines(tmp_path / "f", ["old"])
    with pytest.raises(OSError, match="disk full"):
        write_lines(tmp_path / "f", failing())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old\n"]


def test_a_record_from_a_newer_release_is_refused(tmp_path):
    write_lines(tmp_path / "s", [sample().to_json().replace('"version":1', '"version":2')])
    with pytest.raises(VlbError, match="line 1: format version 2 needs a newer vlb"):
        list(read_records(tmp_path / "s", Sample))


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/etc/x", "..\\x", "C:\\x"])
def test_no_name_leads_out_of_its_folder(tmp_path, name):
    with pytest.raises(VlbError, match="leads outside"):
        inside(tmp_path, name)


@pytest.mark.parametrize(
    ("name", "size", "cause"), [("../x", 1, "leads outside"), ("x", 101 * 10**6, "the limits are")]
)
def test_a_bad_archive_is_refused_before_anything_is_unpacked(tmp_path, name, size, cause):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("fine", "text")
        archive.writestr(name, bytes(size))
    with pytest.raises(VlbError, match=cause):
        unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@dataclass
class Line:
    name: str
    value: float | None
    n: int = 7


@given(st.text("=+-@'1a, \"\n\r", max_size=5) | st.sampled_from(["NA", "nan", "007"]))
@example("a\r=1")
def test_spreadsheet_text_is_no_formula_and_reads_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    lines = [Line(text, -1.5), Line(text, None)]
    write_rows(path, Line, lines)
    assert read_rows(path, Line) == lines
    _, (name, value, _), _ = csv.reader(path.read_text().splitlines(keepends=True))
    assert (name.startswith(("=", "+", "-", "@")), value) == (False, "-1.5")


def test_our_tables_are_read_by_column_name(tmp_path):
    (tmp_path / "t.csv").write_text("value,added later,name\n0.5,x,1\n")
    assert read_rows(tmp_path / "t.csv", Line) == [Line("1", 0.5, n=7)]


@given(st.sets(st.text(max_size=3)), st.sets(st.text(max_size=3)))
def test_more_items_never_reorder_the_earlier_ones(some, more):
    assert [x for x in seeded_order(some | more, 0) if x in some] == seeded_order(some, 0)
