"""The record of decided parts and their outcomes, in SQLite or PostgreSQL."""
