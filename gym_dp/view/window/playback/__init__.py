"""What the viewer has on show, and how that changes with time. It knows nothing of pixels or keys."""
