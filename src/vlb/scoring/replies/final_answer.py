"""Finds where a reply gives its answer, before any reader asks what the answer is."""

import json
import re
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from vlb.language.reasoning import after_thinking, tags_in, without_tags
from vlb.scoring.replies.markup import BOX_END, BOX_START, folded, without_boxes, without_markup
from vlb.scoring.replies.wording import FIRST_STEP, NEGATION, RETHINKING, first_sentence, sentences

_Reading = TypeVar("_Reading")

_MOST_CLAIMS = 20
_LONGEST_CLAIM = 600
_SHORTEST_CUT_OFF = 150
_FINISHED = re.compile(
    r"""(?: [.!?。！？]["'”’)*]{0,3}                       # a sentence
          | \\\] | \\\) | [}>] | ``` | [^:\s](?:\$|\*\*)  # a formula, a tag, code or bold
          | [:=≈\n][\s*]{0,3}(?:[A-Z]|\S{0,2}\d\S{0,20}(?:[ ]\w+)?)   # a letter or a value
          | (?::\s{1,6}|\n\s?\n)(?:Option[ ]|\()?[A-Z][.):](?:[ ].{1,80})?   # an option
          | \n[-*•][ ]\d{1,9}(?:[ ]\w{1,20}){1,3}   # a count in a list
        )\Z""",
    re.VERBOSE,
)
_SPEAKER = re.compile(r"\A(?:assistant|response) ?:\s*+", re.IGNORECASE)
_JSON_ANSWER = re.compile(
    r"""[{,]\s*+["'](?:(?:final|correct)[_ ]?)?(?:answer|答案)["'] ?:\s*+"""
    r"""("(?:[^"\\]|\\.)*+"|'[^'\n]*+'|\[[^\[\]]*+\]|[\w.+-]++)""",
    re.IGNORECASE,
)
_BOX = re.compile(f"{BOX_START}([^{BOX_START}{BOX_END}]*+){BOX_END}")
_BETWEEN_BOXES = re.compile(f"{BOX_END}( ?(?:,|or|and|或|和) ?){BOX_START}")
_CHOSEN = r"(?:final|correct|right|best|closest|appropriate|accurate|likely|matching|short|my)"
_ANNOUNCEMENT = re.compile(
    rf"""
    (?P<label>
        (?: \bfinal[ ]answer(?:[ ]is\b|[ ]?[:：]|(?=\r?\n))
          | (?:^|(?<=[.!:,][ ]))[ \t>*-]{{0,8}}+(?:{_CHOSEN}[ ])?answer(?:\*\*)?
            (?:[ ]?[:：]|[ ][-–—][ ]|(?=\r?\n))
          | (?-i:\bAnswer|\bANSWER)[ ]?[:：]
          | (?:\A|^{_CHOSEN}[ ])(?:option|choice)[ ]?[:：]
          | 最终答案[是为]?[:：]? | 答案?[:：] | 【答案】
        )
    )
    | (?:\banswer|(?:\A|\b(?:{_CHOSEN}|the|answer)[ ])(?:option|choice)|\b{_CHOSEN}[ ]match)
      (?:[ ](?:to|for|from|among|based[ ]on)[ ](?:the|this|your)
         (?:[ ]\w{{1,12}}){{1,3}}?|[ ]here)?
      [ ](?:is|(?:would|should|must|will)[ ]be)\b
    | \b(?:correct|closest)[ ](?:answer|option|choice)\b
      (?:(?![ ](?:is|be|if)\b)[^.!?:\n]){{1,80}}+[ ]is\b
    | \banswer[ ]to[ ]the[ ]question[ ]"[^"\n]{{1,200}}+"[ ]is\b
    | \b(?:answer|{_CHOSEN}[ ](?:option|choice))[ ]?[:：]
    | (?:答案|正确的?选项)(?:应该|应)?[是为為选] | (?:故|所以|因此|应该?|我)[,，]?选择?(?!项)
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# Every announcement has a keyword within its first characters, so the slow search starts there.
_KEYWORD, _LONGEST_LEAD = re.compile("(?i:answer|option|choice|match)|答|选"), 24
# Said just before an announcement, these show that the model does not stand by it.
_NOT_MEANT = re.compile(
    r"(?:\b(?:least(?: \w+)?|wrong|incorrect|worst|other|another|each|every|this|that|which|no"
    r"|detailed|first|second|last|neither) "
    r"|\b(?:if|whether|unless|otherwise|(?:not|n't) (?:think|sure|say))\b"
    r"[^.!?\n]*|n't (?:think|say)[^.!?\n]*|(?:如果|假如|是否|错误)[^。\n]*)\Z",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"[\s:：*]*+(?:(?:therefore|thus|then|clearly|indeed|probably|most likely)\b[,: ]*+)?",
    re.IGNORECASE,
)
_OPENING_CLAIM = re.compile(
    r"(?:(?:based on|according to|from) [\w ]{1,40}, )?(?:(?:the|my) )?(?:\w{1,12} |正确)?",
    re.IGNORECASE,
)
_RETRACTION = re.compile(
    r"(?:[.!?\n] ?|\b[Bb]ut )(?i:(?:no, |oh,? )?(?:wait|actually|on second thought|correction))\b"
)
_NUMBER_OR_LETTER = re.compile(r"\d++(?:\.\d++)?|\b[A-HJ-Z]\b")


class Announcement(NamedTuple):
    """A place where a reply says what its answer is."""

    start: int
    text: str
    """From the answer's first word to the end of its box, or some lines on."""
    is_box: bool = False
    is_label: bool = False
    """As in 'Answer:' or 'the final answer is', which withdraws whatever came before."""
    is_of_option: bool = False
    """As in 'the best choice is', which announces nothing where no options were offered."""


class FinalPart(NamedTuple):
    text: str
    """The reply without thinking and markup; only its tagged answer, if it has one."""
    claims: list[Announcement]
    """The last comes first. There are none if the reply takes the last one back."""
    is_delimited: bool
    """Whether a closing tag or quote shows that the answer is whole."""
    seems_cut_off: bool
    """Whether it is long, announces no answer, and stops in the middle of a sentence."""


def final_part(reply: str) -> FinalPart:
    text, is_delimited = _marked_part(after_thinking(without_boxes(reply)))
    text = without_markup(_SPEAKER.sub("", without_tags(text, box=(BOX_START, BOX_END))))
    claims = _claims(text)
    stops_short = len(text) >= _SHORTEST_CUT_OFF and not _FINISHED.search(reply.rstrip()[-100:])
    standing = [] if claims and _is_taken_back(claims[0], text) else claims
    seems_cut_off = stops_short and not claims
    return FinalPart(without_boxes(text).strip(), standing, is_delimited, seems_cut_off)


def _is_taken_back(claim: Announcement, text: str) -> bool:
    """Whether 'wait' or 'actually' follows it, and the reply does not end by confirming it."""
    if not _RETRACTION.search(text, claim.start):
        return False
    answer, ending = first_sentence(claim.text), sentences(without_boxes(text))[-1]
    named, named_last = (set(_NUMBER_OR_LETTER.findall(x)) for x in (answer, ending))
    repeats = named_last or answer.rstrip(".") in ending or ending.lower().startswith("yes")
    return not (repeats and named_last <= named) or NEGATION.search(ending.lower()) is not None


def _marked_part(text: str) -> tuple[str, bool]:
    is_delimited = False
    tags = [tag for tag in tags_in(text) if tag.role == "answer"]
    if opening := next((tag for tag in reversed(tags) if not tag.closes), None):
        closing = next((tag for tag in tags if tag.start >= opening.end), None)
        text, is_delimited = text[opening.end : closing.start if closing else None], bool(closing)
    if "{" in text and (fields := list(_JSON_ANSWER.finditer(text))):
        return _json_value(fields[-1][1]), is_delimited or fields[-1].end() < len(text)
    return text, is_delimited


def _json_value(source: str) -> str:
    if source in ("null", "None"):
        return ""
    if source[0] == '"':
        # A lone backslash before \boxed or \frac is LaTeX, though JSON would read an escape.
        source = re.sub(r"(?<!\\)\\(?=boxed|frac|text|times)", r"\\\\", source)
        try:
            return str(json.loads(source, strict=False))
        except ValueError:
            return source[1:-1]
    return source.strip("'")


def _claims(text: str) -> list[Announcement]:
    claims = []
    if BOX_START in text:
        # Two boxes side by side are one claim, which may waver.
        text = _BETWEEN_BOXES.sub(r"\1", text)
        claims = [
            Announcement(box.start(), box[1].strip(), is_box=True)
            for box in deque(_BOX.finditer(text), maxlen=_MOST_CLAIMS)
        ]
    if keyword := _KEYWORD.search(text):
        earliest = max(0, keyword.start() - _LONGEST_LEAD)
        for match in deque(_ANNOUNCEMENT.finditer(text, earliest), maxlen=_MOST_CLAIMS):
            is_label = match["label"] is not None
            if is_label or not _NOT_MEANT.search(text[max(0, match.start() - 80) : match.start()]):
                said = _LEAD_IN.sub("", text[match.end() :], count=1)[:_LONGEST_CLAIM]
                claim = Announcement(
                    start=match.start(),
                    text=without_boxes(said).strip(),
                    is_label=is_label,
                    is_of_option=not re.search("answer|答", match[0], re.IGNORECASE),
                )
                claims.append(claim)
    return sorted((x for x in claims if x.text and not _lists_steps(x)), reverse=True)


def _lists_steps(claim: Announcement) -> bool:
    """As after 'Here is how I got the answer:'."""
    has_second_step = re.search(r"\n *2[.)] ", claim.text)
    return bool(FIRST_STEP.match(claim.text) and (has_second_step or not claim.is_label))


def read_cut_off(
    part: FinalPart,
    read_opening: Callable[[str], _Reading | None],
    read_claim: Callable[[str], _Reading | None],
) -> _Reading | None:
    """Of a reply that hit the token limit, only an answer at the very start counts.

    Anything later may be a step of reasoning that the model would have gone on to reject.
    """
    if RETHINKING.search(folded(part.text).lower()):
        return None
    if FIRST_STEP.match(part.text):
        return None
    first = part.claims[-1] if part.claims else None
    if first and first.start < 80 and _OPENING_CLAIM.fullmatch(part.text[: first.start]):
        if re.search(r"\b(?:if|unless|when|only)\b|\?", first_sentence(first.text)):
            return None
        reading = read_claim(first.text)
    else:
        reading = read_opening(first_sentence(part.text))
    later = {read_claim(claim.text) for claim in part.claims}
    return reading if later <= {reading, None} else None
