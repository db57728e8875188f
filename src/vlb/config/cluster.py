"""Where jobs go on a SLURM cluster. None of it affects a result."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from vlb.config.base import Settings, number_as_text

Word = Annotated[str | None, BeforeValidator(number_as_text)]


class Slurm(Settings):
    """Used with `--profile slurm`. Unset keys leave the choice to the cluster."""

    account: Word = None
    """The account that all jobs are charged to."""
    partition: Word = None
    """For jobs without a GPU."""
    gpu_partition: Word = None
    """For jobs with GPUs. By default `partition`."""
    gpu_type: Annotated[str | None, Field(pattern=r"^[\w.]+$")] = None
    """As in `--gres=gpu:TYPE:1`."""
    api_partition: Word = None
    """A partition with a network, for jobs that call a hosted API. By default the login node."""
