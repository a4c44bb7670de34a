"""`clinker schema`."""

import json

import click

from clinker.config.json_schema import json_schema


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of pipeline files, for completion in an editor."""
    click.echo(json.dumps(json_schema(), indent=2))
