"""From a run's findings to its acknowledgements.

A reply starts with what only its document's end decides. So one pass over the findings runs ahead to sum up each
document and draw its control numbers, and a second writes the answer to each message.
"""

import posixpath
from collections import deque
from collections.abc import Callable, Iterator
from hashlib import blake2b
from itertools import islice
from operator import attrgetter

from clinker.documents import DOCUMENT, GROUP, SET
from clinker.formats.edi.loops.standards import STANDARDS
from clinker.formats.edi.syntax import element_at
from clinker.formats.edi.validation.replies.base import Judged, Reply
from clinker.formats.edi.validation.replies.edifact import Contrl
from clinker.formats.edi.validation.replies.hl7 import Ack
from clinker.formats.edi.validation.replies.x12 import X12Reply
from clinker.formats.edi.validation.walking import MOST_ACKNOWLEDGED
from clinker.formats.validating import Acknowledgement, Closed, Finding, Opened
from clinker.storage.state.counters import Draw, DrawNumbers

_REPLIES: dict[str, type[Reply]] = {"x12": X12Reply, "edifact": Contrl, "hl7": Ack}
# Documents, groups and errors: all are held until their numbers are drawn.
_HELD_AT_ONCE = 4000
_SEGMENTS_IN_A_ROW = 50_000
_ANSWERED = attrgetter("segment", "position", "code", "value", "tag", "loop", "subject", "occurrence")


def acknowledgements(
    standard: str, findings: Callable[[], Iterator[Finding]], draw: DrawNumbers
) -> Iterator[Acknowledgement]:
    ahead = _documents(standard, findings())
    behind = (verdict for verdict in _verdicts(findings()) if verdict.opened.kind == SET)
    while replies := [(_REPLIES[standard](document), digest) for document, digest in _some(ahead)]:
        draws = [
            Draw(name, reply.partner, blake2b(digest + name.encode(), digest_size=16).hexdigest(), size)
            for reply, digest in replies
            for name, size in (reply.needs.items() if reply.kind else ())
        ]
        drawn = iter(draw(draws) if draws else ())
        for reply, _ in replies:
            messages = islice(behind, reply.document.messages)
            if reply.kind:
                own = list(islice(drawn, len(reply.needs)))
                segments = reply.segments(messages, [each.number for each in own], own[0].time)
                facts = (
                    reply.document.opened.location,
                    reply.kind,
                    reply.partner,
                    own[0].number,
                    reply.document.is_valid,
                )
                while text := "".join(islice(segments, _SEGMENTS_IN_A_ROW)):
                    yield Acknowledgement(*facts, text, reply.encoding)
            deque(messages, 0)


def _some(documents: Iterator[tuple[Judged, bytes]]) -> Iterator[tuple[Judged, bytes]]:
    held = 0
    for document, digest in documents:
        yield document, digest
        if (held := held + 1 + len(document.groups) + len(document.errors)) >= _HELD_AT_ONCE:
            return


def _verdicts(findings: Iterator[Finding]) -> Iterator[Judged]:
    """Each envelope as it closes."""
    around: list[Judged] = []
    for finding in findings:
        if isinstance(finding, Opened):
            around.append(Judged(finding))
        elif isinstance(finding, Closed):
            verdict = around.pop()
            verdict.claimed = finding.claimed
            for outer in around if verdict.opened.kind == SET else ():
                outer.messages, outer.valid = outer.messages + 1, outer.valid + (not verdict.errors)
            if verdict.opened.kind == GROUP:
                around[0].groups.append(verdict)
            yield verdict
        elif around and finding.is_error and len(around[-1].errors) < MOST_ACKNOWLEDGED:
            around[-1].errors.append(finding)
            around[0].has_odd_header |= finding.rule == "character" and not finding.segment


def _documents(standard: str, findings: Iterator[Finding]) -> Iterator[tuple[Judged, bytes]]:
    """Each with a hash of all that its reply depends on, by which it gets the same numbers if it is validated again.

    These hashes are stored: what goes into one must never change.
    """
    digest, types, at = blake2b(), set[str](), STANDARDS[standard].type_element
    for verdict in _verdicts(findings):
        errors = [_ANSWERED(error) for error in verdict.errors]
        digest.update(ascii((verdict.header, errors)).encode() + verdict.claimed.encode(errors="replace"))
        if verdict.opened.kind == SET and len(types) < 2:
            types.add(element_at(verdict.header, at)[:6])
        if verdict.opened.kind == DOCUMENT:
            location, verdict.types = verdict.opened.location, types
            digest.update(ascii((posixpath.basename(location.file), location.offset)).encode())
            yield verdict, digest.digest()
            digest, types = blake2b(), set()
