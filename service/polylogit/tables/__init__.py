"""Users' rows, frames and files, as named columns and then as arrays."""
