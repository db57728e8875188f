"""Questions where taking away the right option could leave another one right."""

import re

from vlb.operators.core.layout_guards import any_of
from vlb.operators.core.questions import FUNCTION_WORDS, NUMBERS
from vlb.records import Sample
from vlb.scoring.replies.matching import same_answer

CATCH_ALL = any_of(
    r"^\W*(?:none|neither|nothing|both|all|either|any|unknown|unclear|unsure|n/?a)\W*$",
    r"^\W*others?(?: answers?)?\W*$",
    r"^\W*(?:none|neither)\b|\b(?:none|neither|all|any|both) (?:of )?(?:these|them|those)\b",
    r"\b(?:all|none|both) (?:\w+ ){0,3}(?:options?|choices?|answers?|statements?|correct)\b",
    r"\b(?:can ?not|can't|unable to|impossible to|hard to) (?:be )?"
    r"(?:determin|tell|judg|answer|say|know|infer|decid|predict)",
    r"\b(?:not enough|insufficient) (?:information|data)|\bnot (?:sure|specified|given)\b"
    r"|\b(?:don't|do not) know\b|\bno (?:correct|right) answer|\bsomething else\b",
    r"都不|均不|都对|都是|都正确|无法|不能(?:确定|判断)|不确定|不知道|其他|其它|^(?:无|没有)。?$",
)
_RANGE = any_of(
    r"\b(?:at (?:least|most)|up to|(?:more|less|fewer|greater) than|over|under|between|about"
    r"|around|approximately|roughly|nearly|almost) \W?"
    rf"(?:\d|(?:{'|'.join(NUMBERS)}|half)\b)",
    r"\bor (?:more|less|fewer)\b|^\W*(?:several|many|a few|some)\W*$|^\s*[<>≤≥~≈] ?\d|\d\+\s*$",
    r"至少|至多|最多|超过|不到|少于|多于|大约|\d.?(?:以上|以下|左右)",
)
_NEARBY = any_of(r"\b(?:next to|beside|near|close to|adjacent|alongside)\b", r"旁边|附近|靠近")
_ASKS_FOR_THE_BEST = any_of(
    r"\b(?:best|better|likely|probabl[ey]|plausible|appropriate|suitable|accurately|closest to the"
    r" \w+ of|(?:is|are) (?:closest|nearest)(?: to)?\W*$|most (?:\w+ly|accurate|similar|relevant"
    r" to)|main|mainly|primary|primarily|(?:pre)?dominant|approximate\w*|roughly|estimat\w+"
    r"|about how|how (?:far|close)|distance|mood|emotions?|feeling|theme|atmosphere|happen next"
    r"|(?:can|could|might|may) be(?! found| seen))\b",
    r"最|更|主要|大约|大致|大概|估计|可能|情感|情绪|氛围|接下来",
)
# Any superlative or comparative after "which", but not "west", "forest" and their like.
_COMPARES_THE_OPTIONS = any_of(
    r"\b(?:which|who)\b(?! (?:direction|way|side)\b)[^?]*\b(?:most|least|more|less|fewer|first|last"
    r"|worst|maximum|minimum|(?!(?:[a-z]?|for|inter|harv|sugg|requ|cont|prot|ch|gu|inv)est\b)"
    r"[a-z]+est|(?:clos|near|f[au]rth|bigg|larg|small|tall|short|long|high|low|great|heavi|light"
    r"|old|young|fast|slow|wid|dark|bright|strong|weak|earli|lat)er)\b",
)
_NEGATED = any_of(
    r"\b(?:not|except|incorrect|false|wrong)\b|n't\b", r"不是|不正确|不属于|错误|除了"
)


def why_another_option_may_hold(sample: Sample) -> str | None:
    """For a choice with one right option."""
    [right] = sample.answer_texts
    wrong = [option for option in sample.options if option != right]
    if any(map(CATCH_ALL.search, sample.options)):
        return "an option already stands for none, all or unknown"
    if _ASKS_FOR_THE_BEST.search(sample.text) or _COMPARES_THE_OPTIONS.search(sample.text):
        return "the question asks for the best of the options, so the next best would be right"
    if _NEGATED.search(sample.text):
        return "the question is negated, so 'none' could be read in two ways"
    if any(map(_RANGE.search, sample.options)) or any(_may_follow(x, right) for x in wrong):
        return "another option may be true as well"
    return None


def _may_follow(wrong: str, right: str) -> bool:
    """As "red" does from "red and blue", "two" from "2", and "next to it" from "left of it"."""
    terms = _terms(wrong)
    is_part = bool(terms) and terms <= _terms(right) and not _differ_in_order(wrong, right)
    return is_part or same_answer(wrong, right) or bool(_NEARBY.search(wrong))


def _terms(option: str) -> frozenset[str]:
    tokens = re.findall(r"-?\d+(?:\.\d+)?|[a-z]+|[^\W\d]", option.lower())
    return frozenset(NUMBERS.get(t, t) for t in tokens if t not in FUNCTION_WORDS)


def _differ_in_order(wrong: str, right: str) -> bool:
    """As "left to right" does from "right to left", but not "red and blue" from "blue and red"."""
    first, second = (re.findall(r"\w+", option.lower()) for option in (wrong, right))
    is_list = not {"and", "or"}.isdisjoint(first)
    return first != second and sorted(first) == sorted(second) and not is_list
