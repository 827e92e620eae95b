"""The recipes by name. The last stage's checkpoint is a run's model."""

from collections.abc import Callable

from fairseq_styletx.recipes.edit import edit_recipe
from fairseq_styletx.recipes.job import Job
from fairseq_styletx.recipes.sedae import sedae_recipe
from fairseq_styletx.recipes.stage import Stage
from fairseq_styletx.recipes.wst import wst_recipe

RECIPES: dict[str, Callable[[Job], list[Stage]]] = {
    "edit": edit_recipe,
    "sedae": sedae_recipe,
    "wst": wst_recipe,
}
DEFAULT_RECIPE = "edit"
