"""Before a run: which source a file is for, and which maps its messages need. Faults are left for the run to report."""

from contextlib import suppress

from msgspec import Struct

from clinker.config.node_settings import SourceConfig
from clinker.diagnostics import DataError
from clinker.formats import registry
from clinker.formats.decoding.text import HEAD_BYTES, codec_name
from clinker.formats.maps import AUTO, SEGMENTS
from clinker.formats.reading import Input
from clinker.formats.surveying import Surveyor, SurveyRequest, head_of
from clinker.plan.auto_sources import chooses_by_content, has_auto_loops
from clinker.storage.compression import compression_by_name
from clinker.storage.opening import BinaryFormatError
from clinker.survey import detecting
from clinker.survey.examining import surveyor_for

# The options without which a reader might not get as far as a message's header.
_READING_OPTIONS = ("encoding", "max_segment_bytes")
# For a file too damaged to show a format.
ANY_FORMAT = ""


class Verdict(Struct, array_like=True):
    """That a source reads a file. Both are given by number."""

    file: int
    source: int
    format: str
    maps: list[str] = []


class FileSorter:
    """Judges files for some sources. It travels to the workers."""

    def __init__(self, sources: list[SourceConfig], matches: list[tuple[int, ...]], damaged: set[int]) -> None:
        """`matches` has the sources whose patterns match each file. `damaged` has the files of broken archives."""
        self.sources, self.matches, self.damaged = sources, matches, damaged
        self.encodings = [_chosen_encoding(source) for source in sources]
        # Filled in the process that uses them, since they do not pickle.
        self._surveyors: dict[str, Surveyor] = {}

    def _surveyor(self, format_name: str) -> Surveyor:
        if format_name not in self._surveyors:
            self._surveyors[format_name] = surveyor_for(format_name, SurveyRequest())
        return self._surveyors[format_name]

    def verdicts(self, file: Input) -> list[Verdict]:
        """`file` may be a range. Its verdicts then differ from those of the file's other ranges only in their maps."""
        matched = self.matches[file.number]
        choosers = [number for number in matched if chooses_by_content(self.sources[number])]
        found = [self._verdict(file, number, self.sources[number].type) for number in matched if number not in choosers]
        try:
            return found + (self._choice(file, choosers) if choosers else [])
        except DataError as error:
            return found + self._for_ruined(file, choosers, error)

    def _verdict(self, file: Input, number: int, format_name: str) -> Verdict:
        source, maps = self.sources[number], set[str]()
        if has_auto_loops(source) and format_name in registry.MAPPED:
            surveyor = self._surveyor(format_name)
            options = {key: value for key in _READING_OPTIONS if (value := getattr(source.options, key, None))}
            for message_type in surveyor.message_types(file, {"options": options}):
                ready = surveyor.ready_map(*message_type)
                maps.update([ready.name] if ready else [SEGMENTS] * surveyor.has_segments)
        return Verdict(file.number, number, format_name, sorted(maps))

    def _choice(self, file: Input, choosers: list[int]) -> list[Verdict]:
        """The source that the file fits best, and of several such the first."""
        try:
            head, is_whole = head_of(file, HEAD_BYTES)
        except BinaryFormatError:  # Its first bytes alone are of no use.
            head, is_whole = file, False
        file = head if is_whole and file.stop is None else file
        if (detected := detecting.format_of(head)) is None:
            return []
        for format_name in detecting.plain_text_formats() if detected == detecting.PLAIN_TEXT else [detected]:
            surveyor = self._surveyor(format_name)
            suited = self._of_its_encoding(file, surveyor, self._of_format(choosers, format_name))
            mapped = [number for number in suited if self.sources[number].loops]
            fits = dict.fromkeys(mapped, 1.0) if mapped and surveyor.suits_maps(head) else {}
            if plain := [number for number in suited if number not in mapped]:
                fits |= zip(plain, surveyor.fits(file, [self.sources[number] for number in plain]), strict=True)
            if surveyor.has_sheets:
                return [self._verdict(file, number, format_name) for number, fit in fits.items() if fit]
            if any(fits.values()):
                return [self._verdict(file, max(suited, key=lambda number: fits.get(number, 0)), format_name)]
        return []

    def _of_format(self, numbers: list[int], format_name: str) -> list[int]:
        types = (format_name, AUTO) if format_name in registry.MAPPED else (format_name,)
        return [number for number in numbers if self.sources[number].type in types]

    def _of_its_encoding(self, file: Input, surveyor: Surveyor, numbers: list[int]) -> list[int]:
        """A source that names an encoding takes only the files that need one, and those that are all ASCII."""
        named = [number for number in numbers if self.encodings[number]]
        with suppress(DataError):
            if not named or detecting.is_ascii(file):
                return numbers
            if (guess := detecting.single_byte_encoding(file)) and not surveyor.declares_encoding(file):
                return sorted(named, key=lambda number: self.encodings[number] != codec_name(guess))
            return [number for number in numbers if number not in named]
        return numbers

    def _for_ruined(self, file: Input, choosers: list[int], error: DataError) -> list[Verdict]:
        """What seems to be data goes to a source, which dead-letters it. A PDF or a picture goes to none."""
        format_name = detecting.format_by_suffix(file.name)
        if format_name:
            return [Verdict(file.number, number, format_name) for number in self._of_format(choosers, format_name)[:1]]
        is_data = file.number in self.damaged or error.code == "E402" or compression_by_name(file.name)
        return [Verdict(file.number, choosers[0], ANY_FORMAT)] if is_data else []


def _chosen_encoding(source: SourceConfig) -> str:
    """The encoding by which a source chooses its files. A Unicode file shows its own, so those do not count."""
    name = codec_name(getattr(source.options, "encoding", None) or "utf-8") or "utf-8"
    return name if source.match_content and not name.startswith("utf") else ""
