import os
from unittest import mock
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.config.address import Address, is_camera
from pipeline.errors import UsageError

PASSWORDS = st.text("ab1@/#?:&=+ é[]", min_size=1)


@given(PASSWORDS | st.text("a%41${}", min_size=1), st.sampled_from(["admin:${SECRET}", "${LOGIN}"]))
def test_any_password_from_the_environment_arrives_whole_and_is_not_shown(password, login):
    with mock.patch.dict(os.environ, SECRET=password, LOGIN=f"admin:{password}"):
        address = Address.parse(f"rtsp://{login}@cam:554/live")
    assert unquote(urlsplit(address.url).password) == password
    assert address.shown == "rtsp://cam:554/live" and "admin" not in repr(address)


@given(PASSWORDS)
def test_so_does_one_typed_plainly(password):
    address = Address.parse(f"rtsp://admin:{password}@cam/live")
    assert (unquote(urlsplit(address.url).password), address.shown) == (password, "rtsp://cam/live")


@given(st.sampled_from(["rtsp://", "https://", "device://"]), st.text("a1:@/[].?#%= \n"))
def test_any_text_is_an_address_or_a_usage_error(scheme, rest):
    try:
        address = Address.parse(scheme + rest)
    except UsageError as error:
        assert "\n" not in str(error)
    else:
        assert address.default_name and (address.scheme == "device" or address.host)


@pytest.mark.parametrize(
    ("text", "shown", "name"),
    [
        (
            "rtsp://u:p@10.0.0.5:554/Streaming/101",
            "rtsp://10.0.0.5:554/Streaming/101",
            "10.0.0.5-554-Streaming-101",
        ),
        ("rtsp://nvr/cam?channel=3&subtype=0", "rtsp://nvr/cam?channel=3&subtype=0", "nvr-cam-3-0"),
        (
            "http://cam/v.cgi?usr=me&pwd=a/b;c&rate=5",
            "http://cam/v.cgi?usr=***&pwd=***&rate=5",
            "cam-v.cgi-5",
        ),
        (
            "rtsp://cam/user=a_password=b/c_channel=2",
            "rtsp://cam/user=***_password=***_channel=2",
            "cam-user-_password-_channel-2",
        ),
        ("https://cdn/live@720/a.m3u8", "https://cdn/live@720/a.m3u8", "cdn-live-720-a.m3u8"),
        ("RTSP://u:p@[::1]:8554/a", "rtsp://[::1]:8554/a", "1-8554-a"),
        ("/dev/video2", "device:///dev/video2", "dev-video2"),
        ("device://0?size=640x480", "device://0?size=640x480", "0"),
    ],
)
def test_what_is_shown_and_the_default_name(text, shown, name):
    address = Address.parse(text)
    assert is_camera(text) and (address.shown, address.default_name) == (shown, name)


@pytest.mark.parametrize(
    "text",
    [
        "ftp://u:hunter2@cam/a",
        "rtsp://u:hunter2@/a",
        "rtsp://u:hunter2",
        "rtsp://u:hunter2@cam:99999/a",
        "device://0?fps=5",
    ],
)
def test_a_wrong_url_is_refused_without_being_quoted(text):
    with pytest.raises(UsageError) as caught:
        Address.parse(text)
    assert "hunter2" not in str(caught.value)
