"""The pages that participants, researchers and analysts see."""
