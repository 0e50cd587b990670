"""Snapshots, clips and recordings."""

from pipeline.config.section import Section


class MediaSettings(Section):
    pass
