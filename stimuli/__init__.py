"""From items to a model, its explanations and a frozen stimulus set."""
