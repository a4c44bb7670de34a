"""A partner's changes to a guide: entries that name its loops and segments, and say only what is different."""

from copy import copy
from typing import Any

from clinker.diagnostics import did_you_mean
from clinker.formats.edi.loops.model import Match
from clinker.formats.edi.loops.notation import GrammarError
from clinker.formats.edi.validation.guides.grammar import GuideParser, Key
from clinker.formats.edi.validation.guides.model import LoopRule, Node, SegmentRule


def changed(top: LoopRule, tree: Any, parser: GuideParser) -> LoopRule:
    own = _copied(top)
    assert isinstance(own, LoopRule)
    _change_loop(own, tree, parser)
    return own


def _copied(node: Node) -> Node:
    node = copy(node)
    if isinstance(node, LoopRule):
        node.children = list(map(_copied, node.children))
    return node


def _change_loop(loop: LoopRule, tree: Any, parser: GuideParser) -> None:
    for text, value in parser.fill(loop.first, tree).items():
        try:
            key = parser.key(text)
            # One loop may stand in several places, as a claim does under a subscriber and under a patient.
            named = [each for each in loop.loops() if each.id == key.text and each is not loop]
            for node in named or _segments(loop, key, parser):
                key.apply(node)
                if isinstance(node, LoopRule):
                    _change_loop(node, value, parser)
                elif others := parser.fill(node, value):
                    raise GrammarError(f"`{next(iter(others))}` is no element of {node.match.tag}")
        except GrammarError as error:
            parser.fail(error, text)


def _segments(loop: LoopRule, key: Key, parser: GuideParser) -> list[Node]:
    """A loop's own segments that a key names. If it names only some of one's codes, those get a rule of their own."""
    own = [child for child in loop.children if isinstance(child, SegmentRule)]
    found: list[Node] = []
    for rule in (rule for rule in own if rule.match.tag == key.text.partition("[")[0]):
        match = parser.match(key.text)
        if not match.tests or _is_within(rule.match, match):
            found.append(rule)
        elif _is_within(match, rule.match) and rule is not loop.first and not found:
            found.append(narrower := copy(rule))
            narrower.match, narrower.is_narrowed = match, True
            narrower.usage = "unused" if rule.usage == "unused" else "optional"
            loop.children.insert(loop.children.index(rule), narrower)
    if not found:
        names = [*(each.id for each in loop.loops() if each is not loop), *(rule.match.tag for rule in own)]
        place = f"loop {loop.id}" if loop.id else "the top of the guide"
        raise GrammarError(f"{place} has no `{key.text}`", did_you_mean(key.text, names))
    return found


def _is_within(narrow: Match, wide: Match) -> bool:
    """Whether every segment that fits one match is sure to fit another."""
    return all(
        any(
            own.position == test.position and not (own.is_negated or test.is_negated) and {*own.codes} <= {*test.codes}
            for own in narrow.tests
        )
        for test in wide.tests
    )
