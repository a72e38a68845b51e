"""The database: versions, participants and answers, on SQLite or PostgreSQL."""
