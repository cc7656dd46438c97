"""The text of grids and racetracks."""
