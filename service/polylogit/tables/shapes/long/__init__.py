"""Long tables, which have a row for each measurement where a wide one has a row for each part."""
