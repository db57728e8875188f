"""Commands that build, import and export one benchmark, without the workflow."""

from pathlib import Path
from typing import Annotated, Any

import typer

from vlb.errors import VlbError, did_you_mean

app = typer.Typer()

Out = Annotated[Path, typer.Option(metavar="DIR", help="The benchmark's folder.")]
Images = Annotated[Path | None, typer.Option(metavar="DIR", help="The images. Scoring needs none.")]
Limit = Annotated[int | None, typer.Option(metavar="IMAGES", help="Keep this many images.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Seeds the choice of images and questions.")]
Splits = Annotated[str | None, typer.Option(metavar="A,B", help="The splits or subsets to keep.")]
Extra = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Any other key of a benchmark in the config."),
]


def _settings(values: dict[str, Any], extra: list[str] | None) -> Any:
    from vlb.benchmarks.core.standalone import settings_from
    from vlb.config.loading import parse_setting

    return settings_from(values | dict(parse_setting(each, bare=True) for each in extra or ()))


def _write(settings: Any, out: Path) -> None:
    from vlb.benchmarks.core.standalone import write_alone

    info = write_alone(settings, out)
    counts = "; ".join(f"{name}: {count:,}" for name, count in info.counts.items())
    pixels = "" if info.images or not info.counts["images"] else ", without pixels"
    typer.echo(
        "\n".join(
            [f"Wrote {out / 'samples.jsonl'} as {info.protocol}{pixels} ({counts})", *info.notes]
        )
    )


@app.command()
def build(
    kind: Annotated[str, typer.Argument(metavar="drawn|pope|foil|vqa")],
    out: Out,
    instances: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A COCO instances file.")
    ] = None,
    captions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A COCO captions file.")
    ] = None,
    images: Images = None,
    splits: Splits = None,
    limit: Limit = None,
    seed: Seed = 0,
    extra: Extra = None,
) -> None:
    """Draw a benchmark from a seed, or build one from COCO-format annotations."""
    values = {"build": kind, "instances": instances, "captions": captions, "images": images}
    _write(_settings(values | {"splits": splits, "limit": limit, "seed": seed}, extra), out)


@app.command("import")
def import_benchmark(
    format_name: Annotated[str, typer.Argument(metavar="FORMAT")],
    path: Path,
    out: Out,
    images: Images = None,
    splits: Splits = None,
    limit: Limit = None,
    seed: Seed = 0,
    extra: Extra = None,
) -> None:
    """Read a benchmark's files.

    FORMAT is tsv, parquet, csv, jsonl, xlsx, pope, foil, valse, mme, demon, owleval, captions, or
    one that a plug-in adds.
    """
    values = {"format": format_name, "path": path, "images": images}
    _write(_settings(values | {"splits": splits, "limit": limit, "seed": seed}, extra), out)


@app.command()
def label(
    images: Annotated[Path, typer.Argument(metavar="DIR")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The COCO file to write.")],
    categories: Annotated[
        str | None, typer.Option(metavar="A,B", help="Your own objects to look for.")
    ] = None,
    objects: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A table of image, objects and group.")
    ] = None,
    cache: Annotated[Path, typer.Option(metavar="DIR", help="Keeps detections and masks.")] = Path(
        "cache"
    ),
    extra: Extra = None,
) -> None:
    """Make a COCO file for your photographs, by detector or table."""
    from vlb.benchmarks.core.sources import Sources
    from vlb.store.files import write_json
    from vlb.store.workspace import Workspace

    settings = _settings(
        {"build": "pope", "images": images, "categories": categories, "objects": objects}, extra
    )
    made = Sources(settings, Workspace.at(cache / "images", cache, cache / "pins")).label([cache])
    write_json(out, made)
    sure = sum(not annotation.get("unsure") for annotation in made["annotations"])
    typer.echo(f"Wrote {out} (images: {len(made['images']):,}; objects: {sure:,})")


@app.command()
def export(
    format_name: Annotated[str, typer.Argument(metavar="tsv|parquet|pope|foil")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A file for tsv, otherwise a folder.")],
) -> None:
    """Write a benchmark or a variant in another tool's format."""
    from vlb.benchmarks.writers.parquet import check_card_is_ours, write_parquet
    from vlb.benchmarks.writers.tsv import write_tsv
    from vlb.registry import BENCHMARKS
    from vlb.store.benchmark import Benchmark
    from vlb.store.files import staged

    native = {name: BENCHMARKS[name].write_native for name in BENCHMARKS.names()}
    writers = {"tsv": write_tsv, "parquet": write_parquet} | {n: w for n, w in native.items() if w}
    if format_name not in writers:
        raise VlbError(f"unknown format '{format_name}'; {did_you_mean(format_name, writers)}")
    if next(Benchmark(folder).samples(), None) is None:
        raise VlbError(f"{folder} has no samples")
    if format_name == "parquet":
        check_card_is_ours(out)
    if format_name == "tsv":
        write_tsv(Benchmark(folder), out)
    else:
        with staged(out) as staging:
            writers[format_name](Benchmark(folder), staging)
    typer.echo(f"Wrote {out}")
