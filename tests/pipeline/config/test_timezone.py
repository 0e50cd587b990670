from zoneinfo import ZoneInfo

import pytest

from pipeline.config.loading import load_settings
from pipeline.errors import UsageError


def test_a_source_has_the_zone_of_the_run_unless_it_names_its_own():
    sources = ["a.mp4", {"input": "b.mp4", "timezone": "america/new york"}]
    settings = load_settings(None, {"sources": sources, "timezone": "Asia/Tokyo"})
    assert [source.tzinfo for source in settings.sources] == [
        ZoneInfo("Asia/Tokyo"),
        ZoneInfo("America/New_York"),
    ]
    assert load_settings(None, {"sources": ["a.mp4"]}).sources[0].tzinfo is None


@pytest.mark.parametrize(
    ("name", "example"), [("Berlin", "Europe/Berlin"), ("../x", "Europe/London"), ("Europe", "Europe/London")]
)
def test_an_unknown_zone_is_refused_with_an_example(name, example):
    with pytest.raises(UsageError, match=f"timezone: .* is not a time zone.* {example}"):
        load_settings(None, {"timezone": name})
