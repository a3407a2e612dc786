"""Statistics, figures and the HTML page, from stored results alone."""
