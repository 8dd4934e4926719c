"""A folder for each bundled system: its model files, and only the code that is peculiar to it."""
