"""Our caption metrics beside pycocoevalcap's, with its Java tokenizer, on real model captions.

python bench/check_captions.py PYCOCOEVALCAP_PYTHON
"""

import json
import subprocess
import sys

from common import data, vlb, work

THEIRS = """
import json, sys
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

references, replies = map(PTBTokenizer().tokenize, json.load(sys.stdin))
print("pycocoevalcap: cider", Cider().compute_score(references, replies)[0])
print("pycocoevalcap: bleu_4", Bleu(4).compute_score(references, replies, verbose=0)[0][3])
print("pycocoevalcap: rouge_l_coco", Rouge().compute_score(references, replies)[0])
"""


def main(python):
    folder, answers = (
        work("check-captions"),
        data("coco_annotations/model_captions_instructblip.jsonl"),
    )
    replies = {
        row["image_id"]: [{"caption": row["text"]}]
        for row in map(json.loads, answers.read_text().splitlines())
    }
    references = {}
    for path in sorted(data("coco_annotations").glob("captions_*.json")):
        found = [a for a in json.loads(path.read_text())["annotations"] if a["image_id"] in replies]
        references |= {
            image: [a for a in found if a["image_id"] == image]
            for image in {a["image_id"] for a in found}
        }
    (folder / "captions.json").write_text(
        json.dumps({"annotations": [a for own in references.values() for a in own]})
    )
    vlb("import", "captions", folder / "captions.json", "--out", folder)
    vlb("score", folder, answers, "--out", folder / "metrics.csv")
    print((folder / "metrics.csv").read_text())
    subprocess.run(
        [python, "-c", THEIRS], input=json.dumps([references, replies]), text=True, check=True
    )


if __name__ == "__main__":
    main(sys.argv[1])
