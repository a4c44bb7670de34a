import pytest
from formats.messages.samples import envelope, lines, msh, rewritten, run_chain, source, transform
from support import run_here

from clinker import ClinkerError

CR = {"segment_newline": False}
ONE, TWO, THREE = (lines(msh(f"M{n}"), f"OBX|{n}") for n in (1, 2, 3))
BATCHES = f"FHS|^~\\&|HUB||\rBHS|^~\\&|DAY\r{ONE}{TWO}BTS|2\rBHS|^~\\&|DAY\r{THREE}BTS|1\rFTS|2\r"
ONLY_RESULTS = transform('filter seg_id == "OBX"')


def written(folder, data, *nodes, options=None, **more):
    return rewritten(folder, "hl7", data, *nodes, options=CR | (options or {}), **more)


@pytest.mark.parametrize("shard_bytes", [None, 1])
def test_batches_with_equal_headers_stay_apart(tmp_path, shard_bytes):
    files = {"a.hl7": BATCHES, "b.hl7": ONE + TWO, "c.hl7": BATCHES}
    reading = {"path": "*.hl7"}
    assert written(tmp_path, files, reading=reading, shard_bytes=shard_bytes) == "".join(files.values())


def test_counts_are_recomputed_and_empty_batches_left_out(tmp_path):
    expected = f"FHS|^~\\&|HUB||\rBHS|^~\\&|DAY\r{TWO}BTS|1\rFTS|1\r"
    assert written(tmp_path, BATCHES, transform('filter set_ref == "M2"')) == expected


def test_a_filtered_msh_comes_back_and_the_flag_keeps_empty_messages(tmp_path):
    assert written(tmp_path, ONE + TWO, ONLY_RESULTS) == ONE + TWO
    only_first = transform('filter f01 == "1"')
    assert written(tmp_path, ONE + TWO, only_first, reconstruct_envelope=True) == ONE + lines(msh("M2"))


@pytest.mark.parametrize("shard_bytes", [None, 1])
def test_literal_headers_make_one_batch_of_all_inputs(tmp_path, shard_bytes):
    files, options = (
        {"a.hl7": BATCHES, "b.hl7": ONE + TWO},
        {"file_header": ["^~\\&", "a|b"], "batch_header": ["^~\\&"]},
    )
    output = written(tmp_path, files, reading={"path": "*.hl7"}, options=options, shard_bytes=shard_bytes)
    assert output == f"FHS|^~\\&|a\\F\\b\rBHS|^~\\&\r{ONE}{TWO}{THREE}{ONE}{TWO}BTS|5\rFTS|1\r"


def test_made_sections_are_laid_over_their_headers(tmp_path):
    reading = {"envelope": {"sections": {"file": {"extract": {"segment": "FHS"}, "fields": {"f02": "string"}}}}}
    stamp = {
        "file": {"f06": '"2031-03-05".to_date()'},
        "batch": {"f02": '"NIGHT"'},
        "transaction_set": {"f02": '"A|B"'},
    }
    expected = BATCHES.replace("HUB||", "HUB||||20310305").replace("DAY", "NIGHT").replace("LAB", "A\\F\\B")
    assert written(tmp_path, BATCHES, envelope(header=stamp), reading=reading) == expected
    assert written(tmp_path, BATCHES, reading=reading, options={"file_header_from_doc": "file"}) == BATCHES


def test_concat_can_put_all_messages_in_a_new_batch(tmp_path):
    other = lines(msh("M4", "$~`&").replace("^", "$"), "OBX|a$b^c`S`")
    output = written(tmp_path, BATCHES + other, envelope(strategy="concat", header={"batch": {"f02": '"ALL"'}}))
    assert output == f"BHS|^~\\&|ALL\r{ONE}{TWO}{THREE}{other}BTS|4\r"


def test_after_concat_segments_only_go_under_the_msh_of_their_own_sender(tmp_path):
    joined = envelope(strategy="concat", header={"transaction_set": {"f09": '"ALL"'}})
    other = lines(msh("M2", "$~`&"), "OBX|a$b^c\\")
    assert written(tmp_path, ONE + other, ONLY_RESULTS, joined) == lines(msh("ALL"), "OBX|1", "OBX|a^b\\S\\c\\E\\")
    with pytest.raises(ClinkerError, match=r"E350.*MSH-3"):
        written(tmp_path, ONE + TWO.replace("LAB", "OTHER"), ONLY_RESULTS, joined)


READDRESSED = {**envelope(header={"transaction_set": {"f04": '"TO " + $doc.transaction_set.f09'}}), "name": "each"}
BATCHED = envelope(strategy="concat", header={"batch": {"f02": '"ALL"'}})


@pytest.mark.parametrize("shard_bytes", [None, 1])
@pytest.mark.parametrize("later", [[], [{**envelope(footer={"totals": {"n": "count()"}}), "name": "later"}]])
def test_each_message_of_a_new_batch_keeps_what_was_set_in_its_msh(tmp_path, shard_bytes, later):
    messages = [text.replace("WARD|", f"WARD|TO M{n}") for n, text in enumerate((ONE, TWO, THREE), 1)]
    output = written(tmp_path, ONE + TWO + THREE, READDRESSED, BATCHED, *later, shard_bytes=shard_bytes)
    assert output == f"BHS|^~\\&|ALL\r{''.join(messages)}BTS|3\r"


@pytest.mark.parametrize(("nodes", "output"), [([ONLY_RESULTS], {}), ([], {"sort_order": ["set_ref"]})])
def test_messages_that_lose_what_was_set_in_their_msh_are_refused(tmp_path, nodes, output):
    with pytest.raises(ClinkerError, match=r"E350.*MSH-5 differ: 'TO M1'"):
        written(tmp_path, ONE + TWO, *nodes, READDRESSED, BATCHED, **output)


def test_a_sort_puts_no_segment_under_the_msh_of_another_sender(tmp_path):
    other = TWO.replace("LAB", "OTHER")
    assert written(tmp_path, other + ONE, BATCHED, sort_order=["set_ref"]) == f"BHS|^~\\&|ALL\r{ONE}{other}BTS|2\r"
    with pytest.raises(ClinkerError, match=r"E350.*MSH-3"):
        written(tmp_path, other + ONE, BATCHED, sort_order=["seg_id"])


def test_messages_that_become_one_by_accident_get_a_warning(tmp_path):
    nodes = [
        source("hl7"),
        {**ONLY_RESULTS, "input": "feed"},
        {**BATCHED, "body": "changed"},
        {"type": "output", "name": "out", "input": "framed", "config": {"type": "hl7", "path": "out"}},
    ]
    (warning,) = run_here(tmp_path, {"nodes": nodes}, {"input": ONE + TWO}).warnings
    assert "several messages under one MSH" in warning


def test_a_changed_value_is_escaped_afresh(tmp_path):
    data = lines(msh(1), r"NTE|a\S\b 2\3 \X41\|one\.br\two\S\|")
    change = transform(
        'emit f02 = if seg_id == "NTE" then f02 + "|\\n" else f02\nemit f20 = if seg_id == "NTE" then f01'
    )
    kept = r"a\S\b 2\3 \X41\ "[:-1]
    assert written(tmp_path, data, change) == lines(
        msh(1), f"NTE|{kept}|one\\.br\\two\\S\\\\F\\\\X0A\\{'|' * 18}{kept}"
    )


@pytest.mark.parametrize(
    ("change", "field"),
    [("f01.upper()", r"10\S\9/L^SMITH \T\ CO~X"), ('"a^b^c&d~e"', "a^b^c&d~e"), ("f01 + '^'", "10^9/l^Smith & Co~x^")],
)
def test_separators_that_were_data_stay_so_in_another_case(tmp_path, change, field):
    data = lines(msh(1), r"NTE|10\S\9/l^Smith \T\ Co~x")
    output = written(tmp_path, data, transform(f'filter seg_id == "NTE"\nemit f01 = {change}'))
    assert output == lines(msh(1), f"NTE|{field}")


def test_escapes_survive_a_projection(tmp_path):
    data = lines(msh(1), r"NTE|a\S\b")
    slim = {"type": "transform", "name": "slim", "config": {"project": [{"seg_id": "seg_id"}, {"f01": "f01"}]}}
    assert written(tmp_path, data, transform('filter seg_id == "NTE"'), slim) == data


@pytest.mark.parametrize("scope", [{}, {"segment": "PID"}])
def test_split_fields_are_joined_again(tmp_path, scope):
    data = lines(msh(1), r"PID|1||||R\S\ay^Jo\.br\~^Al&B", "NTE|1||||x")
    reading = {
        "options": {"split_fields": [{"field": "f05", "components": 2, "repetitions": 2, "subcomponents": 2, **scope}]}
    }
    assert written(tmp_path, data, reading=reading) == data
    rename = transform('emit f05_r2_c1_s1 = if seg_id == "PID" then "x^y"')
    assert written(tmp_path, data, rename, reading=reading) == data.replace("~^Al", "~x\\S\\y^Al")


def test_the_character_set_is_kept(tmp_path):
    data = lines("BHS|^~\\&|Köln", msh(1, rest="||||||8859/1"), "PID|Zoë").encode("latin-1") + b"BTS|1\r"
    assert run_chain(tmp_path, data, [source("hl7")], {"type": "hl7", "options": CR}) == data
    with pytest.raises(ClinkerError, match="cannot be written in iso8859-1"):
        written(tmp_path, data, transform('emit f02 = "€"'))


def test_rows_of_a_csv_file_become_messages(tmp_path):
    data = "f2,seg_id,f01,f03_c2\nLAB,MSH,,\na|b,NTE,1,x^y\n,BTS,9,\n"
    output = run_chain(tmp_path, data, [source("csv")], {"type": "hl7", "options": {"batch_header": ["^~\\&"]}})
    assert output == b"BHS|^~\\&\r\nMSH|^~\\&|LAB\r\nNTE|1|a\\F\\b|^x\\S\\y\r\nBTS|1\r\n"


def test_segments_without_an_msh_never_join_another_files_message(tmp_path):
    files = {"a.csv": "seg_id,f02\nMSH,LAB\n", "b.csv": "seg_id,f02\nOBX,NM\n"}
    with pytest.raises(ClinkerError, match="would join the message before it"):
        run_chain(tmp_path, files, [source("csv", path="*.csv")], {"type": "hl7"})


@pytest.mark.parametrize(
    ("cxl", "output", "code"),
    [
        ('emit seg_id = "A|B"', {}, "E420"),
        ("emit other = 1", {}, "E420"),
        ('emit f01 = "^~|&"', {}, "E420"),
        ('emit f02 = f02.split("A")', {}, "E359"),
        ("filter true", {"split": {"max_records": 1}}, "E339"),
        ("filter true", {"join_values": ["f01"]}, "E362"),
        ("filter true", {"options": {"batch_header": ["WARD"]}}, "E005"),
        ("filter true", {"options": {"file_header_from_doc": "nothing"}}, "E346"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, cxl, output, code):
    with pytest.raises(ClinkerError) as caught:
        written(tmp_path, ONE, transform(cxl), **output)
    assert caught.value.code == code


def test_a_listed_schema_writes_back_the_same(tmp_path):
    data = lines(msh(1), r"NTE|1|a\S\b")
    schema = [{"name": "seg_id", "type": "string"}, {"name": "f02", "type": {"nullable": "string"}}]
    assert written(tmp_path, data, reading={"schema": schema}) == data


def test_a_wired_header_changes_only_what_it_changed(tmp_path):
    data = f"FHS|^~\\&|HUB||||203103040915-0500||||007\r{ONE}{TWO}FTS|0\r"
    fields = {"f02": "string", "f06": "date_time", "f10": "int"}
    nodes = [
        source("hl7", envelope={"sections": {"file": {"extract": {"segment": "FHS"}, "fields": fields}}}),
        {**transform('emit f02 = "NEW"'), "input": "feed.file"},
        {**envelope(), "body": "feed", "header": "changed"},
        {"type": "output", "name": "out", "input": "framed", "config": {"type": "hl7", "path": "out", "options": CR}},
    ]
    run_here(tmp_path, {"nodes": nodes}, {"input": data})
    assert (tmp_path / "out").read_bytes().decode() == data.replace("HUB", "NEW")
