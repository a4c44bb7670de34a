"""`clinker check`."""

import click

from clinker.api import Pipeline
from clinker.diagnostics import ConfigError, printable
from clinker.plan.physical import Plan
from clinker.storage.remote import public_name


@click.command("check")
@click.argument("pipelines", nargs=-1, required=True, type=click.Path())
@click.option("--base-dir", type=click.Path(file_okay=False, exists=True), help="Where relative paths start.")
@click.option("--rules-path", metavar="DIR", help="The folder of the CXL modules. [default: rules]")
def command(pipelines: tuple[str, ...], base_dir: str | None, rules_path: str | None) -> int:
    """Compile pipelines, and print each output's columns and types. No input is read."""
    code = 0
    for path in pipelines:
        try:
            plan = Pipeline(path, base_dir)._compiled({"rules_path": rules_path})
        except ConfigError as error:
            click.echo(f"{error}\n", err=True)
            code = error.exit_code
        else:
            click.echo(f"{printable(path)}: ok")
            print_outputs(plan)
    return code


def print_outputs(plan: Plan) -> None:
    for warning in plan.warnings:
        click.echo(str(warning), err=True)
    for name, output in plan.outputs.items():
        layout = output.writer.layout
        click.echo(printable(f"output '{name}' ({output.config.type}) -> {public_name(output.config.path)}"))
        columns = [*layout.columns, *((column, "as computed") for column in layout.emitted or ())]
        width = max((len(printable(column)) for column, _ in columns), default=0)
        for column, kinds in columns:
            click.echo(f"  {printable(column):{width}}  {kinds}")
        if output.config.partition_by:
            click.echo(printable(f"  in folders by {', '.join(output.config.partition_by)}"))
        if layout.extras:
            click.echo("  and any undeclared fields" if layout.emitted is None else "  and the input's own fields")
    if plan.needs_survey:
        click.echo("A run looks at the input first, and adds any columns or tables (`clinker explain --maps`) it needs")
