"""Reads a reply to a multiple-choice question."""

import re
from collections.abc import Sequence
from statistics import multimode

from vlb.records import LETTERS
from vlb.scoring.replies.final_answer import FinalPart, final_part, read_cut_off
from vlb.scoring.replies.markup import bare, folded
from vlb.scoring.replies.matching import same_answer
from vlb.scoring.replies.number import read_number
from vlb.scoring.replies.numerals import as_quantity
from vlb.scoring.replies.wording import (
    COMPARISON,
    CONCLUSION,
    HEDGE,
    NEGATION,
    RETHINKING,
    conclusion,
    first_sentence,
    paragraphs,
    sentences,
)
from vlb.scoring.replies.yes_no import read_yes_no

_ALONE = re.compile(r"\W*+(?:option |选项)?([a-z])(?![#+])\W*+", re.IGNORECASE | re.ASCII)
# 'A dog' and 'I see' use the article and the pronoun, and 'B-cell' and 'C#' are words.
_LETTER = (
    r"([A-Z])(?![A-Za-z0-9'_=#+♯♭-]| =|\.[A-Z]\.)"
    r"(?:(?<=[a-z] A)|(?<![AI](?= (?!(?:or|and|because|since|as|is)\b)[a-z])))"
)
_LEADING = re.compile(rf"[\"'({{\[$* ]*+(?:(?i:option|choice|letter) |选项 ?)?[\"'(\[]?{_LETTER}")
_LEADING_LOWER = re.compile(r"(?:option )?\(?([a-z])(?:\)|\.?$)")
_FURTHER = re.compile(
    r"[)\]]? ?(?:,? ?\(?(?:or|and|或者?|和)|[,/&]) ?(?:maybe |perhaps |possibly )?"
    rf"(?i:option )?\(?{_LETTER}"
)
_LETTER_LINE = re.compile(r"^\(?([A-Z])(?:[.)]?$| because )", re.MULTILINE)
_NEW_CLAUSE = re.compile(r"\)? (?!because|since|or |and |are )[a-z]")
_LINE_START = re.compile(r"^[^\w\n]{0,8}(?i:option )?([A-Z])(?:[.):\]]|$| - )", re.MULTILINE)
_MARKED = re.compile(
    r"(?:\b(?i:option|choice) \(?|选项? ?|(?<![A-Za-z0-9])\((?=[A-Z]\))|\bis:? (?=[A-Z](?:[.)]|$))"
    r"|\b(?:choose|pick|select|go with) |^(?=[A-Z] is (?:the )?(?:correct|right|answer))"
    r"|^(?:So|Therefore|Thus|Hence),? (?=[A-Z](?:[.)]|$| is )))([A-Z])(?![A-Za-z0-9#+♯♭])"
)
_PRESENTED = re.compile(r"\b(?:is|be|say|choose|select|that): ")
_ASIDE = re.compile(r"\b(?:because|since|whereas|while|which(?! is (?:not|wrong)))\b|, as\b|[.;] ")
_CHOOSING = re.compile(
    rf"^(?:{CONCLUSION.pattern})|\b(?:correct|answer|best|close(?:r|st)|correspond(?:s|ing)|choose"
    r"|select|(?:more|most) (?:accurate|appropriate|likely|similar|logical|suitable|close)"
    r"(?:ly)?)\b|: option"
)
_ANY_LETTER = re.compile(rf"(?<![A-Za-z0-9'-]){_LETTER}")
_DOUBT = re.compile(
    r"\b(?:not|incorrect|wrong|least|unlikely|too|worst|eliminated?|ruled? out|if(?! i | we ))\b"
    r"|n't|不|错"
)
_REJECTION = re.compile(r"(?:is ?)?(?:not?|n't|incorrect|wrong)\b")
# Chinese has no spaces between words, so only Latin letters and digits continue one.
_IN_A_WORD = r"[0-9a-zà-ž_/√π^-]"
_WORD_START = re.compile(rf"(?<!{_IN_A_WORD})(?<!\d[.,])")
_WORD_END = re.compile(rf"(?!{_IN_A_WORD}|[.,]\d)")


def read_choice(
    reply: str, options: Sequence[str], lettered: bool = True, cut_off: bool = False
) -> str | None:
    """`lettered` is whether the prompt showed the options with letters."""
    stripped = reply.strip()
    if lettered and len(stripped) == 1 and stripped in LETTERS[: len(options)]:
        return stripped
    exact = [LETTERS[n] for n, option in enumerate(options) if option.strip() == stripped]
    if exact and stripped and not (lettered and _ALONE.fullmatch(stripped)):
        # Without letters, options that read alike are one and the same answer.
        return exact[0] if len(exact) == 1 or not lettered else None
    part = final_part(reply)
    reader = _Reader(options, lettered)
    if (cut_off or part.seems_cut_off) and not part.is_delimited:
        reading = read_cut_off(
            part,
            read_opening=reader.read_opening,
            read_claim=lambda text: reader.sole(reader.claimed(folded(text))),
        )
        return reading if reading == reader.read(part) else None
    return reader.read(part)


class _Reader:
    """Its sets hold the letters that a text names. Several mean that the text wavers."""

    def __init__(self, options: Sequence[str], lettered: bool) -> None:
        self._options = {LETTERS[n]: bare(option) for n, option in enumerate(options)}
        self._lettered = lettered
        self._are_labels = all(
            re.fullmatch(rf"(?:(?:\w+ )?\(?{letter.lower()}\)?)?", option)
            for letter, option in self._options.items()
        )

    def sole(self, named: set[str]) -> str | None:
        return next(iter(named)) if len(named) == 1 and named <= self._options.keys() else None

    def read(self, part: FinalPart) -> str | None:
        text = folded(part.text)
        if named := self._whole(text):
            return self.sole(named)
        for claim in part.claims:
            said = folded(claim.text)
            if named := self.claimed(said):
                return self.sole(named)
            if claim.is_label:
                return self._read_unannounced(said)
            if NEGATION.match(said.lower()):
                return self.sole(self._concluded(part.text[claim.start :]))
        return self._read_unannounced(part.text)

    def read_opening(self, sentence: str) -> str | None:
        """A letter that is followed by other words than its option's may open a walk-through."""
        text = folded(sentence)
        if named := self._whole(text):
            return self.sole(named)
        leading = _LEADING.match(text) if self._lettered else None
        if not leading or leading[1] not in self._options:
            return self._by_yes_or_no(text)
        rest, option = bare(text[leading.end() :].lstrip(".):, ")), self._options[leading[1]]
        explains = re.match(r"because|since|the |this |it |is (?:the )?correct", rest)
        return leading[1] if option.startswith(rest) or explains else None

    def _whole(self, text: str) -> set[str]:
        """The text is a letter, or an option, and nothing else."""
        alone = _ALONE.fullmatch(text) if self._lettered else None
        if alone and alone[1].upper() in self._options and text.isascii():
            return {alone[1].upper()}
        return self._whole_option(text)

    def claimed(self, text: str) -> set[str]:
        line, _, later = text.partition("\n")
        if named := self._whole(line) or self._whole(first_sentence(line)):
            return named
        if self._lettered and (named := self._leading(line)):
            lists_options = _LINE_START.match(line) and (listed := _LINE_START.match(later))
            return set() if lists_options and listed and listed[1] not in named else named
        sentence = first_sentence(line)
        if named := self._in_passing(sentence):
            return named
        if re.fullmatch(r"-?[\d.,/]+", said := bare(sentence)):
            return self._with_value(said)
        return set(self._sole_option_quoted(sentence) or "")

    def _with_value(self, number: str | None) -> set[str]:
        """'3.0' names the option '3 cm', if all the options are numbers in that unit."""
        quantities = [as_quantity(option) for option in self._options.values()]
        units = {(quantity.scale, quantity.unit) if quantity else None for quantity in quantities}
        if number is None or None in units or len(units) > 1:
            return set()
        return {letter for letter, option in self._options.items() if same_answer(number, option)}

    def _leading(self, line: str) -> set[str]:
        leading = _LEADING.match(line) or _LEADING_LOWER.match(line)
        if not leading:
            return set()
        named, position = {leading[1].upper()}, leading.end()
        quoted = self._whole_option(line[position:].lstrip(".):, "))
        if named & quoted:
            return named
        while further := _FURTHER.match(line, position):
            # In 'B, and C is too small' the second letter opens a new clause.
            if _NEW_CLAUSE.match(line, further.end()):
                break
            named.add(further[1])
            position = further.end()
        if re.match(r"\)? (?:is|are)(?: not|n't| incorrect| wrong)", line[position:]):
            return set()
        return named | quoted

    def _whole_option(self, text: str) -> set[str]:
        said = bare(text)
        return {letter for letter, option in self._options.items() if said and option == said}

    def _mentions(self, text: str) -> list[re.Match[str]]:
        """The A of 'angle A' is no option's letter, unless the options are labels in a picture."""
        found = (_ANY_LETTER if self._are_labels else _MARKED).finditer(text)
        return [x for x in found if x[1] in self._options and self._lettered]

    def _in_passing(self, text: str) -> set[str]:
        """A letter that is merely mentioned must be the only one, with nothing said against it."""
        named = {mention[1] for mention in self._mentions(text)}
        if not named:
            return named
        rest = text.casefold()
        for letter in () if self._are_labels else named:
            rest = rest.replace(self._options[letter], "")
        if _DOUBT.search(rest):
            return set(LETTERS)
        return named | (set(_ANY_LETTER.findall(text)) & self._options.keys())

    def _verdict(self, sentence: str, listed: list[str]) -> set[str]:
        """The letters that a sentence chooses. `listed` are those that open the most lines."""
        line = _PRESENTED.split(sentence)[-1]
        if start := _LINE_START.match(line):
            # A walk-through lists each option equally often.
            if line == sentence and listed and listed != [start[1]]:
                return set()
            is_rejected = _rejects(bare(line[start.end() :]), self._options.get(start[1], ""))
            return set(LETTERS) if is_rejected else self._leading(line) or {start[1]}
        mentions = self._mentions(sentence)
        aside = _ASIDE.search(sentence, mentions[0].end()) if mentions else None
        clause = COMPARISON.sub("", sentence[: aside.start() if aside else None])
        named = self._in_passing(clause) if _CHOOSING.search(clause.lower()) else set()
        return named if len(named) == 1 or _MARKED.search(clause) else set()

    def _concluded(self, reply: str) -> set[str]:
        """The verdict of the last paragraph that names a letter, or else of the first sentence."""
        text, parts = folded(reply), paragraphs(reply)
        starts = [x for x in _LINE_START.findall(text) if x in self._options]
        listed = multimode(starts)
        last = next((x for x in reversed(parts) if self._mentions(x) or _LINE_START.search(x)), "")
        ends_on_list = len(starts) > 1 and any(map(_LINE_START.match, last.split("\n")[1:][-1:]))
        said = [] if ends_on_list else sentences(last)
        for sentence in [*filter(_concludes, reversed(said)), *said[:1]]:
            if named := self._verdict(sentence, listed):
                later = "\n".join(parts).rpartition(sentence)[2].lower()
                return set(LETTERS) if RETHINKING.search(later) else named
        if RETHINKING.search(text.lower()):
            return set(starts)
        # A letter alone on the first line is the answer, whichever options are then discussed.
        alone = _LETTER_LINE.findall(text) if _LETTER_LINE.match(text) else []
        return set(alone) or self._verdict(first_sentence(text), listed) or set(starts)

    def _read_unannounced(self, reply: str) -> str | None:
        text = folded(reply)
        if self._lettered and (named := self._concluded(reply) or self._in_passing(text)):
            return self.sole(named)
        ending = conclusion(reply, lambda x: set(self._sole_option_quoted(x) or ""))
        ends_without_unit = text.rstrip(".")[-1:].isdigit()
        return (
            self._by_yes_or_no(text)
            or (self._sole_option_quoted(ending) if ending else None)
            or self._sole_option_quoted(text)
            or (self.sole(self._with_value(read_number(reply))) if ends_without_unit else None)
        )

    def _by_yes_or_no(self, text: str) -> str | None:
        letters = {option: letter for letter, option in self._options.items()}
        return letters.get(read_yes_no(text) or "") if letters.keys() == {"yes", "no"} else None

    def _sole_option_quoted(self, text: str) -> str | None:
        text, options = bare(text), list(self._options.values())
        quoted = [
            x for x in options if (len(x) > 1 or not x.isascii() or x.isdigit()) and _holds(text, x)
        ]
        longest = max(quoted, key=len, default="")
        if not longest or options.count(longest) > 1:
            return None
        # A number that further numbers follow is a step of the working.
        if longest[0].isdigit() and re.search(r"\d", text.rpartition(longest)[2]):
            return None
        rest = text.replace(longest, " ")
        if any(_holds(rest, x) for x in quoted) or HEDGE.search(rest) or NEGATION.search(rest):
            return None
        return LETTERS[options.index(longest)]


def _concludes(sentence: str) -> bool:
    return bool(
        CONCLUSION.match(sentence.lower())
        or _PRESENTED.search(sentence)
        or _LINE_START.match(sentence)
    )


def _rejects(text: str, option: str) -> bool:
    """Whether the text after a letter says 'is wrong' or the like, with or without the option."""
    if not option:
        return False
    if text.startswith(option) and _REJECTION.match(text.removeprefix(option).lstrip(" :,(-")):
        return True
    return text.startswith("is") and _REJECTION.match(text) is not None


def _holds(whole: str, part: str) -> bool:
    """Whether `part` is in it as whole words. A pattern for each part would be slow to compile."""
    start = -1
    while (start := whole.find(part, start + 1)) >= 0:
        if _WORD_START.match(whole, start) and _WORD_END.match(whole, start + len(part)):
            return True
    return False
