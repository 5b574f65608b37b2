"""The soak: clients draw while a nemesis breaks things, then a checker reads all that they drew."""
