"""The viewer's screen, drawn with pygame, and its keys."""
