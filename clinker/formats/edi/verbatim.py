"""Writing acknowledgements, which come to an EDI output as finished text."""

from clinker.batch import Batch, BatchOperator
from clinker.diagnostics import Report
from clinker.formats.settings import WriteSettings
from clinker.formats.writing import Fragments, IncomingDocuments, Layout, Writer


class VerbatimWriter(Writer):
    refuses_split = "E338"

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        super().__init__(settings, layout, incoming, report)
        self.names = [name for name, _ in layout.columns]
        if "text" not in self.names:
            report.add(
                "E005", f"output '{settings.name}' needs the column `text` of the acknowledgements", settings.at("type")
            )

    def encoder(self, fragments: Fragments) -> BatchOperator:
        return _TextEncoder(self, fragments)


class _TextEncoder:
    def __init__(self, writer: VerbatimWriter, fragments: Fragments) -> None:
        self.names, self.fragments = writer.names, fragments

    def push(self, batch: Batch) -> None:
        if batch.size:
            columns = dict(zip(self.names, batch.columns, strict=False))
            pairs = zip(columns["text"], columns.get("encoding", ["utf-8"] * batch.size), strict=True)
            self.fragments.emit(b"".join([text.encode(encoding, "replace") for text, encoding in pairs]))

    def finish(self) -> None:
        pass
