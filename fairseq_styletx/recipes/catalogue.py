"""The recipes by name."""

from collections.abc import Callable

from fairseq_styletx.recipes.common import Job
from fairseq_styletx.recipes.sedae import sedae_recipe
from fairseq_styletx.recipes.stage import Recipe

RECIPES: dict[str, Callable[[Job], Recipe]] = {"sedae": sedae_recipe}
DEFAULT_RECIPE = "sedae"
