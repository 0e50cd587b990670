"""How machines move, told apart from sway, dust, shadows and whatever passes in front."""
