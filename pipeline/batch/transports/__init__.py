"""The ways of starting workers and of reaching them."""
