"""Our captioner in PyTorch, eager or compiled: fused projections, fused attention and fused AdamW. It starts from our weights."""

import math
import re
from pathlib import Path

import torch
import torch.nn.functional as F
from inputs import END, PADDING, START, encoder_input, feature_networks, feature_reader, padded, read_job
from safetensors.torch import load_file
from serve import serve
from torch import nn


class Attention(nn.Module):
    def __init__(self, settings, dropout, cross=False):
        super().__init__()
        width, self.heads = settings["width"], settings["heads"]
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width) if cross else None
        self.fused = nn.Linear(width, (2 if cross else 3) * width)
        self.output = nn.Linear(width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x, visible=None, memory=None):
        y = self.norm(x)
        parts = self.fused(y).chunk(3, -1) if memory is None else (self.query(y), *self.fused(memory).chunk(2, -1))
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        y = F.scaled_dot_product_attention(query, key, value, visible, is_causal=visible is None)
        return x + self.dropout(self.output(y.transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    def __init__(self, settings, dropout):
        super().__init__()
        self.norm = nn.LayerNorm(settings["width"])
        self.inner = nn.Linear(settings["width"], settings["feedForward"])
        self.output = nn.Linear(settings["feedForward"], settings["width"])
        self.dropout = nn.Dropout(dropout)

    def forward(self, x):
        return x + self.dropout(self.output(self.dropout(F.relu(self.inner(self.norm(x))))))


class Stack(nn.Module):
    def __init__(self, settings, dropout, attentions):
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(
            nn.ModuleDict(
                {name: Attention(settings, dropout, cross=name == "cross") for name in attentions}
                | {"feedForward": FeedForward(settings, dropout)}
            )
            for _ in range(settings["layers"])
        )
        self.norm = nn.LayerNorm(settings["width"])

    def forward(self, x, visible, memory=None):
        x = self.dropout(x)
        for layer in self.layers:
            x = layer["self"](x, visible) if memory is None else layer["cross"](layer["self"](x), visible, memory)
            x = layer["feedForward"](x)
        return self.norm(x)


class Captioner(nn.Module):
    def __init__(self, settings, dropout):
        super().__init__()
        width = settings["width"]
        self.features = feature_networks(settings, dropout)
        self.encoder = Stack(settings, dropout, ["self"])
        self.decoder = Stack(settings, dropout, ["self", "cross"])
        self.output = nn.Linear(width, settings["subtokens"])  # Its weight is also the embedding.
        angles = torch.arange(1024)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
        self.register_buffer("positions", torch.stack([angles.sin(), angles.cos()], -1).flatten(1), persistent=False)

    def embed(self, subtokens):
        x = F.embedding(subtokens, self.output.weight)
        return x * math.sqrt(x.shape[-1]) + self.positions[: x.shape[1]]

    def forward(self, features, guides, subtokens, labels):
        x, visible = encoder_input(self.features, features, guides, self.embed(guides))
        visible = visible[:, None, None]
        logits = self.output(self.decoder(self.embed(subtokens), visible, self.encoder(x, visible)))
        return F.cross_entropy(logits.flatten(0, 1), labels.flatten(), ignore_index=PADDING, reduction="sum")


def load_ours(model, path):
    ours = load_file(path)

    def weight(name):
        name = re.sub(r"^output\.weight$", "embedding", name.replace("layers.", "").replace("norm.weight", "norm.gain"))
        parts = ["key", "value"] if ".cross." in name else ["query", "key", "value"]
        return torch.cat([ours[name.replace("fused", part)] for part in parts]) if "fused" in name else ours[name]

    model.load_state_dict({name: weight(name) for name in model.state_dict()})


def set_up(options):
    job = read_job(options["folder"])
    settings, training = job["settings"], job["training"]
    read_features = feature_reader(options["folder"], settings["images"])
    model = Captioner(settings, training["dropout"])
    load_ours(model, Path(options["folder"], "model.safetensors"))
    groups = [
        {"params": [p for p in model.parameters() if (p.dim() > 1) == decays], "weight_decay": decays * training["weightDecay"]}
        for decays in (True, False)
    ]
    optimizer = torch.optim.AdamW(groups, training["rate"], (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1 / training["warmupSteps"], 1, training["warmupSteps"])

    def loss_of(batch, forward=model):
        return forward(
            read_features(batch["photos"]),
            padded([guide + [END] for guide in batch["guides"]]),
            padded([[START] + caption for caption in batch["captions"]]),
            padded([caption + [END] for caption in batch["captions"]]),
        )

    model.eval()
    with torch.no_grad():
        facts = {
            "parameters": sum(parameter.numel() for parameter in model.parameters()),
            "loss of the first batch, without dropout": loss_of(job["batches"][0]).item(),
        }
    model.train()
    forward = torch.compile(model) if options["compiled"] else model  # Lengths turn dynamic as they vary.
    batches = iter(job["batches"])

    def do_round():
        examples = 0
        for _ in range(options["stepsPerRound"]):
            batch = next(batches)
            optimizer.zero_grad()
            (loss_of(batch, forward) / len(batch["photos"])).backward()
            nn.utils.clip_grad_norm_(model.parameters(), training["clip"], error_if_nonfinite=True, foreach=True)
            optimizer.step()
            schedule.step()
            examples += len(batch["photos"])
        return examples

    return do_round, facts


serve(set_up)
