"""What: images, their descriptions, and what those cost."""
