"""Where events are sent, and how long they are kept."""

from pipeline.config.section import Section


class DeliverySettings(Section):
    pass
