"""How well a camera sees: its visibility and its health, judged about once a second."""
