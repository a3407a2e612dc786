"""Pure mathematics: no configuration, no files and no random streams of its own."""
