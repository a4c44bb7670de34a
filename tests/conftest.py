import psutil
import pytest
from support import EARLIER_CHILDREN


@pytest.fixture(autouse=True)
def note_earlier_children():
    EARLIER_CHILDREN.update(psutil.Process().children(recursive=True))
