"""DataFrames in; tidy tables, figures and reports out."""
