"""Checks our flags and request bodies against vLLM's own parser and request model. It needs no GPU.

python bench/check_vllm.py VLLM_PYTHON
"""

import json
import os
import subprocess
import sys
from pathlib import Path

CHECK = """
import json, sys
from vllm.entrypoints.cli.serve import ServeSubcommand
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.model_executor.models.registry import ModelRegistry
from vllm.utils.argparse_utils import FlexibleArgumentParser
import vllm

given = json.load(sys.stdin)
parser, serve = FlexibleArgumentParser(), ServeSubcommand()
serve.subparser_init(parser.add_subparsers(dest="subparser"))
for arguments in given["commands"]:
    parsed = parser.parse_args(arguments)
    serve.validate(parsed)
    assert parsed.limit_mm_per_prompt == {"image": 2} and parsed.enable_prefix_caching
for body in given["bodies"]:
    request = ChatCompletionRequest(**body)
    assert not request.model_extra, request.model_extra
    sampling = request.to_sampling_params(body["max_tokens"], {})
    assert (sampling.structured_outputs is not None) == ("response_format" in body)
    assert sampling.logprobs == body.get("top_logprobs")
assert "VLLM_API_KEY" in vllm.envs.environment_variables
print("vLLM", vllm.__version__, "accepts", {name: len(items) for name, items in given.items()})
"""


def plan_schemas():
    """Those that the paper's operators send for a captioned photograph."""
    import numpy as np

    from vlb.bootstrap.model_planner import reply_schema
    from vlb.config.bootstrap import Bootstrap
    from vlb.operators.core.cluster import Cluster
    from vlb.operators.core.tasks import Kit, Query, Task
    from vlb.recipes import TEXTUAL, VISUAL
    from vlb.records import Depiction, ImagePart, Region, Sample, Scene
    from vlb.registry import OPERATORS
    from vlb.store.workspace import Workspace

    with Workspace.scratch() as workspace:
        sha = workspace.images.put_pixels(np.zeros((64, 64, 3), np.uint8))
        names = dict.fromkeys(("id", "subset", "cluster", "unit"), "1")
        parts = [ImagePart(image="1", sha256=sha)]
        sample = Sample(**names, kind="open", parts=parts, answers=["A cup."], rests_on=Depiction())
        regions = [Region(id=1, label="cup", box=(0, 0, 9, 9))]
        scene = Scene(sha256=sha, width=64, height=64, annotated=True, regions=regions)
        for name in (*VISUAL, *TEXTUAL):
            cluster = Cluster("1", [sample], {sha: scene})
            task = Task(cluster, name, 0, 1, ("1",), image=sha if name in VISUAL else "")
            query = OPERATORS[name].query(task, Kit(Bootstrap(editor="powerpaint"), workspace))
            if isinstance(query, Query):
                yield reply_schema(name, *query.fields.items())[1]


def main(python):
    import numpy as np
    from common import ROOT, work

    from vlb.config.loading import load_config
    from vlb.models.chat_format import request_body
    from vlb.models.requests import Message, Picture, Request, user
    from vlb.models.vllm_server import serve_arguments
    from vlb.store.images import ImageStore

    models = list(load_config(ROOT / "config/paper.yaml").models.values())
    images = ImageStore(work("check-vllm"))
    asked = user(Picture(images.put_pixels(np.zeros((8, 8, 3), np.uint8))), "Why?")
    requests = [
        Request(asked, 16),
        Request(asked, options=("yes", "no")),
        Request(
            (
                Message("system", ("Be brief.",)),
                *asked,
                Message("assistant", ("So.",)),
                *user("And?"),
            ),
            16,
        ),
        *(Request(asked, 99, 0.8, 7, schema) for schema in plan_schemas()),
    ]
    given = {
        "commands": [serve_arguments(model, Path("weights"), 8000, 2) for model in models],
        "bodies": [request_body(request, "weights", models[0], images) for request in requests],
    }
    environment = os.environ | {"VLLM_TARGET_DEVICE": "cpu", "PYTHONPATH": ""}
    subprocess.run(
        [python, "-c", CHECK], input=json.dumps(given), text=True, env=environment, check=True
    )


if __name__ == "__main__":
    main(sys.argv[1])
