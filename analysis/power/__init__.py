"""Power by simulation: the study's own lists, people, cleaning and ANOVAs, many times over."""
