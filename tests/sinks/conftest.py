import pytest

from sinks.store import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, create=True, durable=False) as opened:
        yield opened
