"""One module a command. Each exposes `command`, and imports its heavy parts only when run."""
