"""Alembic revisions, applied whenever a database is opened."""
