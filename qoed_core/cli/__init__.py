"""The `qoed` command. Only `commands` and `display` load more than the standard library."""
