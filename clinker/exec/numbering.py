"""Where a run's control numbers come from."""

from collections.abc import Callable
from contextlib import closing

from clinker.exec.incremental.state import disagreement, open_ledger
from clinker.exec.options import RunOptions
from clinker.plan.physical import StateHome
from clinker.storage.locks import Patience
from clinker.storage.state.counters import Counters, Draw, Drawn
from clinker.storage.state.folder import FolderState, SqliteConnection


def draw_stored(home: StateHome, options: RunOptions, pulse: Callable[[], None], draws: list[Draw]) -> list[Drawn]:
    """For a run that is not incremental, and so holds the state's lock only for this moment."""
    scratch = options.spill_folder(home.spill_dir)
    with open_ledger(home, options.base, Patience(pulse, True), scratch, locks=True) as ledger:
        return Counters(ledger.connection, home.schema).draw(draws)


def refuse_restart(home: StateHome, options: RunOptions) -> None:
    """A pipeline that has gained a database output would leave its counters behind."""
    if not home.address:
        return
    with closing(FolderState(options.base / home.folder, home.folder, Patience(lambda: None, False))) as folder:
        if Counters(folder, "").exist:
            message = f"the control numbers in {home.folder} would start again in the database"
            raise disagreement(message, f"to go on from them, write `state: {home.folder}` under `pipeline`")


def draw_for_show(draws: list[Draw]) -> list[Drawn]:
    """For a preview, which must use up no numbers."""
    with closing(SqliteConnection(":memory:", "a preview's counters")) as connection:
        return Counters(connection, "").draw(draws)
