"""Files that no reader takes. Read as text they would give nonsense, or a misleading word about their encoding."""

import re

from clinker.storage.archives import ZIP_MAGIC, is_archive

_WORKBOOK = "an Excel or OpenDocument file", "save the sheet as CSV"
_REPACK = "unpack it, or pack it as zip, tar, gzip, bzip2 or xz"
_ZIPPED_WORKBOOK = re.compile(r"\.(?i:xls[xmb]?|ods)$")
_SIGNATURES = {
    rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": _WORKBOOK,
    rb"\x28\xb5\x2f\xfd": ("compressed with zstd", _REPACK),
    rb"7z\xbc\xaf\x27\x1c": ("a 7-Zip archive", _REPACK),
    rb"Rar!\x1a\x07": ("a RAR archive", _REPACK),
    rb"PAR1\x15": ("a Parquet file", "clinker writes Parquet, but does not read it"),
    rb"%PDF-[12]\.": ("a PDF file", "leave it out with `exclude`"),
    rb"-----BEGIN PGP MESSAGE-----": ("encrypted with PGP", "decrypt it first"),
}
_KNOWN = re.compile(b"|".join(b"(%b)" % signature for signature in _SIGNATURES))
_TAR = re.compile(rb"(?s:.{257})ustar(?:\x0000|  \x00)")


def foreign_kind(name: str, head: bytes, *, is_member: bool) -> tuple[str, str] | None:
    """What a file is and what to do about it, going by its first unpacked bytes. None if it may be readable."""
    if found := _KNOWN.match(head):
        return list(_SIGNATURES.values())[(found.lastindex or 1) - 1]
    is_zip = head.startswith(ZIP_MAGIC)
    if is_zip and (_ZIPPED_WORKBOOK.search(name) or head.startswith(b"[Content_Types].xml", 30)):
        return _WORKBOOK
    if not (is_zip or _TAR.match(head) or (is_member and head and is_archive(name))):
        return None
    if is_member:
        return "an archive inside an archive", "unpack the outer archive first"
    endings = "`.zip`" if is_zip else "`.tar`, or in `.tar.gz` and the like"
    return "an archive", f"give it a name that ends in {endings}"
