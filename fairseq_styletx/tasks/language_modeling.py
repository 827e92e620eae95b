"""Predicting the words of each style's sentences."""

from fairseq.tasks import register_task

from fairseq_styletx.tasks.parts.base import StyleTask, StyleTaskConfig


@register_task("style_language_modeling", dataclass=StyleTaskConfig)
class StyleLanguageModelingTask(StyleTask):
    pass
