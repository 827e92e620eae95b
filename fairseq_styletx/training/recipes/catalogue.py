"""The recipes by name."""

from collections.abc import Callable
from functools import partial

from fairseq_styletx.training.inputs import PRETRAINED
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.base import Recipe
from fairseq_styletx.training.recipes.edit import edit_stages
from fairseq_styletx.training.recipes.pretrained import PretrainedRecipe
from fairseq_styletx.training.recipes.sedae import sedae_stages
from fairseq_styletx.training.recipes.small import SmallRecipe
from fairseq_styletx.training.recipes.wst import wst_stages

RECIPES: dict[str, Callable[[Job], Recipe]] = {
    "edit": partial(SmallRecipe, edit_stages),
    "sedae": partial(SmallRecipe, sedae_stages),
    "wst": partial(SmallRecipe, wst_stages),
    PRETRAINED: PretrainedRecipe,
}
