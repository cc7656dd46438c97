"""Pictures of models, plans and episodes. Nothing here imports pygame until something is drawn."""

from gym_dp.view.notebook import to_html
from gym_dp.view.renderer import Renderer
from gym_dp.view.watching import watch

__all__ = ["Renderer", "to_html", "watch"]
