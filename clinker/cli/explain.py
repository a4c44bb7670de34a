"""`clinker explain`."""

from importlib.resources import files

import click

from clinker.diagnostics import did_you_mean

_PAGES = files("clinker.diagnostics") / "pages"


def pages() -> dict[str, str]:
    """The page of each code. Its first line is `# CODE: title`."""
    found = {page.name.removesuffix(".md"): page for page in _PAGES.iterdir() if page.name.endswith(".md")}
    return {code: found[code].read_text(encoding="utf-8") for code in sorted(found)}


@click.command("explain")
@click.argument("code", required=False)
@click.option("--code", "flagged", metavar="CODE", help="The same as giving CODE.")
@click.option("--list", "listing", is_flag=True, help="List every code.")
def command(code: str | None, flagged: str | None, listing: bool) -> None:
    """Explain an error or warning, such as E351: what it means, what causes it, and the fix."""
    if sum(map(bool, (code, flagged, listing))) != 1:
        raise click.UsageError("give one code, or --list")
    known, wanted = pages(), (code or flagged or "").strip().upper()
    if listing:
        click.echo("\n".join(text.partition("\n")[0].removeprefix("# ") for text in known.values()))
    elif wanted in known:
        click.echo(known[wanted].rstrip())
    else:
        raise click.UsageError(f"there is no code {wanted}; {did_you_mean(wanted, known)} (--list shows them all)")
