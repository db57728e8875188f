"""What a diffusion model is told: a caption of the result, or an instruction."""

from vlb.language.grammar import indefinite
from vlb.models.editors.jobs import EditJob
from vlb.store.masks import bounding_box

FLAWS = "blurry, distorted, low quality, cropped, watermark, text"
_PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)


def caption(job: EditJob) -> str:
    if job.task == "add":
        return f"a photo of {indefinite(job.object or '')}"
    return "an empty background that continues the scene"


def unwanted(job: EditJob) -> str:
    return FLAWS if job.task == "add" else f"{job.object or 'people, animals'}, objects, {FLAWS}"


def instruction(job: EditJob) -> str:
    """For a model that sees no mask, so the words must say where it is."""
    x, y, width, height = bounding_box(job.mask)
    row, column = (
        3 * (2 * y + height) // (2 * job.size[1]),
        3 * (2 * x + width) // (2 * job.size[0]),
    )
    place = f"{_PLACES[row][column]} of the picture"
    if job.task == "add":
        change = (
            f"Add {indefinite(job.object or '')} {place}, {width / job.size[0]:.0%} as wide as the "
            f"picture and {height / job.size[1]:.0%} as tall."
        )
    elif job.task == "remove":
        thing = f"the {job.object}" if job.object else "whatever is"
        change = f"Remove {thing} {place}, and fill its place with the background."
    else:
        change = "Replace the grey border with more of the scene's background, with no new objects."
    return (
        f"{change} Keep everything else exactly as it is, in the same place and at the same size."
    )
