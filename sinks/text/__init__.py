"""Results as text: JSON Lines, the summary, CSV and MOT."""
