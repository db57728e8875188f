"""A small table of questions, with cells that a careless reader changes."""

from support.project import lines, vlb

ROWS = [
    ["index", "question", "A", "B", "C", "D", "answer", "image"],
    ["1", "Which?", "None", "NA", "007", "=1+1", "C", "a.jpg"],
    ["2", "Is it a café?", "", "", "", "", "yes", "b.jpg"],
]


def joined(rows, delimiter=",", ending="\n"):
    return "".join(delimiter.join(row) + ending for row in rows)


def read(tmp_path, content, kind="csv", *flags):
    path = tmp_path / f"questions.{kind}"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    vlb("import", kind, path, "--out", tmp_path / "out", *flags)
    return lines(tmp_path / "out/samples.jsonl")
