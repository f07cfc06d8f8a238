"""The encoder's input sequence, G, R_GR, R_FRCNN and T, for the `train` and `decode` peers."""

import json
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

PADDING, START, END = 0, 1, 2


def read_job(folder):
    """The model's settings and the examples, as our worker wrote them."""
    return json.loads(Path(folder, "job.json").read_text())


def padded(sequences):
    length = max(map(len, sequences))
    return torch.tensor([sequence + [PADDING] * (length - len(sequence)) for sequence in sequences])


def feature_reader(folder, images):
    """A function from photos to their features, which are float16 arrays mapped from disk."""
    arrays = {
        image["name"]: torch.from_numpy(np.memmap(Path(folder, f"{image['name']}.float16"), np.float16, "c")).view(
            -1, *image["shape"]
        )
        for image in images
    }
    return lambda photos: {name: array.index_select(0, torch.tensor(photos)).float() for name, array in arrays.items()}


class FeatureNetwork(nn.Module):
    def __init__(self, shape, settings, dropout):
        super().__init__()
        regions, depth = shape
        width = settings["width"]
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(nn.Linear(width if n else depth, width) for n in range(settings["featureLayers"]))
        self.norm = nn.LayerNorm(width)
        self.position = nn.Parameter(torch.zeros(regions, width)) if regions > 1 else None

    def forward(self, values):
        x = self.layers[0](self.dropout(values))
        for layer in self.layers[1:]:
            x = layer(F.relu(x))
        x = self.norm(x)
        return x if self.position is None else x + self.position


def feature_networks(settings, dropout=0.0):
    return nn.ModuleDict({i["name"]: FeatureNetwork(i["shape"], settings, dropout) for i in settings["images"]})


def encoder_input(networks, features, guides, embedded_guides):
    """The sequence, [example, position, width], and which of its positions are not padding."""
    regions = torch.cat([network(features[name]) for name, network in networks.items()], 1)
    visible = F.pad(guides != PADDING, (regions.shape[1], 0), value=True)
    return torch.cat([regions, embedded_guides], 1), visible
