"""What each operator of the physical plan does. A *slot* is an index in a row."""

from typing import Literal

from msgspec import Struct

from clinker.formats.reading import SectionShape
from clinker.values import Type


class Spec(Struct):
    """What one operator does. `exec/operators/` has a class for each."""


class Read(Spec):
    """Reads one of a source's tables or, with `section_fields`, one row for each document that has that section."""

    port: str
    section_fields: list[str] | None = None
    # The columns that it gives, by the names that `reading.ColumnMaker` knows.
    columns: list[str] = []


class Validate(Spec):
    """Sends what a source's validator finds to a channel. The task's input does that, so it has no operator."""

    channel: int


class ReportFindings(Spec):
    """Gives the rows of one of the ports of `validate`."""

    source: str
    port: str
    channel: int


class Scan(Spec):
    """Reads the batches that an earlier stage materialised."""

    channel: int
    # Whether it reads all the channel's blocks, and not only those of the task's own shard.
    gathers: bool = False
    # Whether the shards hold parts of one `concat` document, which must then open and close only once.
    joins: bool = False


class Materialise(Spec):
    """Sends its batches to a channel, for a later stage to scan."""

    channel: int
    is_build: bool = False


class Chain(Spec):
    """A generated function that does the work of one or more nodes on a batch."""

    function: str
    nodes: list[str]
    # The numbers of the tables that it probes.
    tables: list[int] = []


class Convert(Spec):
    """Converts a source's rows by column. Only a batch with a wrong value goes through `function`, a `Chain`'s."""

    function: str
    source: str
    # The columns that it takes and gives, as `reading.ColumnMaker` names them.
    takes: list[str]
    gives: list[str]


class Merge(Spec):
    """Merges its inputs.

    With `interleave`, it orders rows by their position in the input, which is their first slot.
    """

    interleave: bool


class Fold(Struct):
    """An accumulator, by its name in `cxl.accumulators`, and the slot that it reads."""

    name: str
    slot: int | None
    field: str = ""
    # A number that is fixed in the pipeline, such as a percentile's.
    parameter: str = ""


class Aggregate(Spec):
    """Groups rows and aggregates them.

    An input row is the keys, then `width` accumulator arguments, or partial states if `takes_states`. An output row is
    the keys, then results, or partial states if `gives_states`. Both end with `carried` more slots, which are copied
    from each group's first row.
    """

    node: str
    keys: list[str]
    width: int
    folds: list[Fold]
    # `concatenated` is the one document that a `concat` makes, which spans all shards.
    scope: Literal["level", "document", "concatenated", "file", "run"]
    takes_states: bool = False
    gives_states: bool = False
    carried: int = 0
    # Where the parts of a divided document leave their states, for the task that reads its end.
    parts_channel: int | None = None


class DealGroups(Spec):
    """Deals rows out by their first `keys` slots: as an Aggregate's states, or as they are."""

    keys: int
    channel: int
    aggregate: Aggregate | None = None
    # If not, the rows with one key may be merged on the way.
    keeps_all: bool = False


class MergeGroups(Spec):
    """Merges one partition's rows, and sends each group to the shard of its first row."""

    dealt: DealGroups
    channel: int


class FinishGroups(Spec):
    """Gives the results of the groups that `MergeGroups` sent to this shard."""

    aggregate: Aggregate
    channel: int


class KeepFirsts(Spec):
    """Keeps the rows that `MergeGroups` found to be the first with their key."""

    channel: int


class KeepLasts(Spec):
    """Of each stretch of rows with the same first slot, keeps the last. The rest of their envelopes is dropped."""

    is_run_wide: bool


class JoinTable(Struct):
    """A build side, whose rows start with `keys` slots of equality keys."""

    number: int
    node: str
    keys: int
    # The range conditions. Each is a slot, and the comparison that must hold between it and a value of the probe.
    bounds: list[tuple[int, str]]
    channel: int | None = None
    # Whether only the first row with each key can ever be used.
    is_unique: bool = False
    may_prefetch: bool = True


class DealBuild(Spec):
    """Deals a large build side out by key."""

    table: JoinTable
    channel: int


class AskKeys(Spec):
    """Deals out the keys that the chain above it looks for. The stage's `later` tables are empty meanwhile."""

    table: JoinTable
    channel: int
    later: list[int]


class AnswerKeys(Spec):
    """Sends each shard the rows of one partition that match its keys."""

    table: JoinTable
    build_channel: int
    keys_channel: int
    channel: int


class DocumentJoin(Spec):
    """For each document, builds a hash table from each input but the first, and then passes on the first's rows."""

    tables: list[JoinTable]


class ReplaceSection(Spec):
    """Replaces a section of each document with the record from an Envelope node's `header:` input."""

    node: str
    section: str
    fields: list[str]
    # Whether that input has no schema. Its rows then end with a dict of extras, which go before `fields` in the
    # section.
    is_open: bool


class Numbering(Struct):
    """The control numbers that a header needs."""

    # The generated function from an envelope to each counter's key.
    keys: str
    # Each has a name, a start and a wrap.
    counters: list[tuple[str, int, int]]
    # Where the numbers come. None for the one document of a `concat`, whose task draws them itself.
    channel: int | None = None


class AskNumbers(Spec):
    numbering: Numbering
    channel: int


class GiveNumbers(Spec):
    asked: AskNumbers
    channel: int


class Synthesis(Struct):
    """How to compute an Envelope node's `header` and `footer`."""

    node: str
    # The generated function from an envelope to the header's sections.
    header: str | None
    # By section and field. A field's value is the result of its one fold, or for an average, the quotient of its two.
    footer: dict[str, dict[str, list[Fold]]]
    numbering: Numbering | None = None


class Synthesize(Spec):
    synthesis: Synthesis


class CollectHeaders(Spec):
    """The first step of `concat`: each task sends its documents' envelopes, and its partial footer."""

    synthesis: Synthesis
    channel: int
    # The sections of each source. The declared ones, and those that an Envelope made, must agree in the joined
    # documents.
    sections: dict[str, dict[str, SectionShape]]
    # The sections that each field of the header reads, by its own section and name.
    header_reads: dict[tuple[str, str], set[str]] = {}
    # The sections that the nodes below read or write.
    used: set[str] = set()


class MergeHeaders(Spec):
    """The second step of `concat`: one task reads what `CollectHeaders` sent, and sends the joined envelope."""

    notes: CollectHeaders
    channel: int


class ReplaceEnvelope(Spec):
    """The last step of `concat`: each task puts its rows under the joined envelope, which it reads from `channel`."""

    channel: int


class Order(Struct):
    type: Type
    descending: bool
    nulls_first: bool


class Sort(Spec):
    """Sorts rows by their leading slots, separately within each `unit`."""

    orders: list[Order]
    unit: Literal["level", "document", "file", "run"]
    # Whether each row keeps its own `Location` through the sort, which is slow.
    keeps_locations: bool = False
    # Set when it checks a source's `sort_order`: the source's name, and its `on_unsorted`.
    claim: tuple[str, str] | None = None


class ComputeWindows(Spec):
    """Sorts one partition's rows by their leading slots, and answers each with the results of some window functions."""

    node: str
    dealt: DealGroups
    orders: list[Order]
    # Each names an accumulator, or a function in `exec.operators.window_functions`.
    folds: list[Fold]
    channel: int


class AddWindows(Spec):
    """Puts what `ComputeWindows` answered before each row's slots."""

    channel: int


class SampleKeys(Spec):
    """The first step of sorting the run: sends a sample of the first `keys` slots, and passes every row on."""

    keys: int
    channel: int


class ChooseRanges(Spec):
    sort: Sort
    samples_channel: int
    channel: int


class DealRanges(Spec):
    sort: Sort
    ranges_channel: int
    channel: int


class SortRange(Spec):
    dealt: DealRanges


class ListKeys(Spec):
    """The first step of regrouping: sends the distinct values of the first `keys` slots."""

    keys: int
    channel: int


class RankKeys(Spec):
    listed: ListKeys
    channel: int


class DealRanks(Spec):
    ranked: RankKeys
    channel: int
    # Whether each row keeps the sections that it had.
    keeps_sections: bool


class GatherRanks(Spec):
    """Gives the rows of a range of keys, each key's together and sorted by their leading slots."""

    node: str
    dealt: DealRanks
    orders: list[Order]
    # If set, each key gets a document, whose constants are this many leading slots.
    values: int | None


# The first slots of a template's rows.
ROW_INDEX, ROW_LOCATION, ROW_POSITION = range(3)


class Render(Spec):
    """Fills a template with each document's rows."""

    function: str
    # The slots that tell messages apart.
    message: tuple[int, ...] = ()
    # Each `sorted by`.
    orders: list[tuple[tuple[int, ...], list[Order]]] = []
    # For dead letters: the slot of each column, and that of the extras or else 0.
    record: dict[str, int] = {}
    extras: int = 0


class Encode(Spec):
    output: str
    # Columns after the writer's own: the `split` group key or the Hive folders, and the rows' positions, by which
    # failures are ordered.
    group_slot: int | None = None
    position_slot: int | None = None


class WriteDeadLetters(Spec):
    pass
