"""Cameras that are plugged into this machine."""

import sys

import av
from av.container import InputContainer

from pipeline.config.address import device_options


def open_device(device: str, timeouts_s: tuple[float, float]) -> InputContainer:
    name, kind, options = ffmpeg_device(device, sys.platform)
    return av.open(name, "r", kind, options, timeout=timeouts_s)


def ffmpeg_device(device: str, platform: str) -> tuple[str, str, dict[str, str]]:
    """The name, format and options under which FFmpeg knows a device."""
    name = device.partition("?")[0]
    if platform == "darwin":
        kind, format_key = "avfoundation", "pixel_format"
    elif platform == "win32":
        name, kind, format_key = f"video={name}", "dshow", "vcodec"
    else:
        name, kind, format_key = f"/dev/video{name}" if name.isdigit() else name, "v4l2", "input_format"
    keys = {"size": "video_size", "rate": "framerate", "format": format_key}
    return name, kind, {keys[key]: value for key, value in device_options(device).items()}


def detached(packet: av.Packet) -> av.Packet:
    """A copy. A device lends its own few buffers, which vanish when it is closed."""
    copy = av.Packet(bytes(packet))
    copy.pts, copy.is_keyframe = packet.pts, packet.is_keyframe
    return copy
