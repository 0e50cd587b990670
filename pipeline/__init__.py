"""Sources, scheduling, rules, and the engine that wires the stages together."""
