"""Predicting the next word's style relevance, and revising a state by it (Zhou et al.)."""

import torch
from torch import Tensor, nn


class RelevanceHead(nn.Module):
    """Eq. 6, squashed into (0, 1)."""

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(input_dim, hidden_dim), nn.Tanh(), nn.Linear(hidden_dim, 1), nn.Sigmoid()
        )

    def forward(self, state: Tensor) -> Tensor:
        return self.layers(state).squeeze(-1)


class StyleComponent(nn.Module):
    """Eq. 10. Its last layer starts at zero, so adding it to a trained model changes nothing."""

    def __init__(self, input_dim: int, style_count: int, hidden_dim: int, output_dim: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(input_dim, hidden_dim)
        self.embed_styles = nn.Embedding(style_count, hidden_dim)
        self.output = nn.Linear(hidden_dim, output_dim)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, inputs: Tensor, styles: Tensor) -> Tensor:
        """The revision Δh. inputs is (..., dim), and styles broadcasts to (...)."""
        return self.output(torch.relu(self.hidden(inputs) + self.embed_styles(styles)))
