"""Construction sites: what machines do, who comes too near them, and the record of each day."""
