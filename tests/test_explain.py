"""Every code has a page; each page's example gives that code, and its fix does not."""

import re
from pathlib import Path

import pytest
from support import run_command, run_here, write_files

import clinker
from clinker.cli.explain import pages

PAGES = pages()
FILE = re.compile(r"^`([^`\n]+)`:\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
# No small pipeline causes these: they take a broken machine, a server, a signal or a great deal of data.
WITHOUT_EXAMPLE = {"E416", "E009", "E130", "E221", "E310", "E320", "E321", "E430", "E431", "E432", "E435", "E499"}
WITHOUT_EXAMPLE |= {"W217", "W218", "W311", "W312", "W499"}
# These take an earlier run, or a database that is there already.
WITHOUT_EXAMPLE |= {"E440", "E441", "E442", "E444", "E451", "E452", "E453", "E454", "W443", "W444", "W445", "W446"}
WITHOUT_EXAMPLE |= {"W447", "W448"}


def codes_from(folder, files):
    write_files(folder, files)
    try:
        if "kind: rest" in files["pipeline.yaml"]:  # There is no such server, so these are only compiled.
            clinker.load(folder / "pipeline.yaml")
            return []
        result = run_here(folder, files["pipeline.yaml"])
    except clinker.ClinkerError as error:
        return [error.code, str(error)]
    assert not result.dead_letters
    return [re.match(r"warning\[(\w+)", warning)[1] for warning in result.warnings]


def test_the_pages_are_those_of_the_codes_in_the_source():
    source = "".join(path.read_text() for path in Path(clinker.__file__).parent.rglob("*.py"))
    assert set(re.findall(r'"([EW][0-9]{3})"', source)) == PAGES.keys()
    assert {code for code, text in PAGES.items() if "## Example" not in text} == WITHOUT_EXAMPLE
    assert [code for code, text in PAGES.items() if not text.startswith(f"# {code}: ")] == []


@pytest.mark.parametrize("code", sorted(PAGES.keys() - WITHOUT_EXAMPLE))
def test_the_example_gives_its_code_and_the_fix_works(code, tmp_path):
    broken, fixes = (dict(FILE.findall(part)) for part in PAGES[code].split("## Fix"))
    assert code in codes_from(tmp_path / "broken", broken)
    after = codes_from(tmp_path / "fixed", broken | fixes)
    assert [found for found in after if found == code or not found.startswith("W")] == []


@pytest.mark.parametrize("arguments", [["e351"], ["--code", "E351"]])
def test_the_command_prints_a_page(arguments, tmp_path):
    assert run_command(tmp_path, "explain", *arguments).stdout.decode() == PAGES["E351"]


def test_the_command_lists_the_codes_and_refuses_others(tmp_path):
    assert len(run_command(tmp_path, "explain", "--list").stdout.splitlines()) == len(PAGES)
    assert run_command(tmp_path, "explain", "E999").returncode == 1
