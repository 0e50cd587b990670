"""Drawing rules: shapes as the page exchanges them, and their way into the config."""
