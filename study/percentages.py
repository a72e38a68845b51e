"""Shares as percentages, for researchers and analysts."""


def percent(share: float, margin: float = 1) -> str:
    """Write a share finely enough to show `margin`. Only all is 100%, and only none is 0%."""
    share = 1 if abs(share - 1) < 1e-7 else share  # probabilities add up with rounding noise
    fineness = min(margin, share or 1, 1 - share or 1)
    text = f"{share:.{2 if fineness < 0.01 else 1 if fineness < 0.05 else 0}%}"
    return {"0.00%": "<0.01%", "100.00%": ">99.99%"}.get(text, text) if 0 < share < 1 else text
