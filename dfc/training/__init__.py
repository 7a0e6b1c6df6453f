"""Training, as the host sees it: adding it to a program, and driving it."""
