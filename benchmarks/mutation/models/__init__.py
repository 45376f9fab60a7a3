"""Small models of the kinds that are served, each stating the inputs at which its guards bite."""

from . import control_flow, ranking, sequences, tabular, text, vision

RECIPES = [
    recipe
    for module in (ranking, text, sequences, tabular, control_flow, vision)
    for recipe in module.RECIPES
]
