"""What to draw, and where. The window and the plots both draw from it, and it knows neither."""
