import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.config.loading import load_settings
from pipeline.errors import UsageError


@pytest.mark.parametrize("given", ["a, [::1]:9093", ["a:9092", "[::1]:9093"], {"servers": "${BROKERS}"}])
def test_servers_may_be_text_a_list_or_a_variable(given, monkeypatch):
    monkeypatch.setenv("BROKERS", "a,[::1]:9093")
    kafka = load_settings(None, {"kafka": given}).kafka
    assert (kafka.servers, kafka.topic, kafka.tls) == (["a:9092", "[::1]:9093"], "scenewatch.events", None)


def test_options_change_the_address_and_keep_the_login(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "SECRET @/#${X}")
    config = tmp_path / "site.yaml"
    config.write_text("kafka:\n  servers: a\n  tls: true\n  username: me\n  password: ${PASSWORD}\n")
    settings = load_settings(config, {"kafka": {"servers": "b:1"}}).with_topic("t")
    kafka = settings.kafka
    assert (kafka.servers, kafka.topic, kafka.password.get_secret_value()) == (["b:1"], "t", "SECRET @/#${X}")
    assert kafka.tls is not None
    assert "SECRET" not in repr(settings) + settings.model_dump_json()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kafka": "kafka://me:SECRET@a:1"}, "HOST:PORT"),
        ({"kafka": "a:99999"}, "HOST:PORT"),
        ({"kafka": ""}, "HOST:PORT"),
        ({"kafka": {"servers": "a", "topic": "a b"}}, "letters, digits"),
        ({"kafka": {"servers": "a", "password": "SECRET"}}, "both username and password"),
        ({"kafka": {"servers": "a", "mechanism": "scram-sha-256"}}, "both username and password"),
        ({"kafka": {"servers": "a", "tls": {"cafile": "x"}}}, "Did you mean 'ca_file'"),
        ({"kafka": {"servers": "a", "tls": {"key_password": "SECRET"}}}, "Add cert_file"),
        ({"webhook": "file:///SECRET"}, "https://host/path"),
        ({"webhook": "http://me:SECRET/x@host/"}, "percent-encoded"),
        ({"webhook": "http://me:123/SECRET@host/"}, "percent-encoded"),
        ({"webhook": {"url": "http://a", "headers": {"X": "SECRET\r\nY: 1"}}}, "one line"),
        ({"webhook": {"url": "http://a", "headers": {"X": "${UNSET_HERE}"}}}, "UNSET_HERE is not set"),
        ({"retention_days": 0}, "greater than 0"),
    ],
)
def test_mistakes_are_explained_without_their_secrets(options, message):
    with pytest.raises(UsageError, match=message) as error:
        load_settings(None, options)
    assert "SECRET" not in str(error.value)


def test_a_topic_needs_a_broker_and_a_valid_name():
    with pytest.raises(UsageError, match="Add --kafka"):
        load_settings().with_topic("t")
    with pytest.raises(UsageError, match="--topic: a topic's name"):
        load_settings(None, {"kafka": "a"}).with_topic("..")


@given(
    st.sampled_from(["kafka", "webhook"]),
    st.sampled_from(["", "http://"]),
    st.text("a1:/@[].,?# \né%", max_size=12),
)
def test_any_address_is_accepted_or_explained_in_one_line(key, scheme, text):
    try:
        assert getattr(load_settings(None, {key: scheme + text}), key)
    except UsageError as error:
        assert str(error).startswith(key)
        assert "\n" not in str(error)
