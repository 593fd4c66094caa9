"""The shapes in which data arrives: archives, several files, a row for each measurement, later verdicts."""
