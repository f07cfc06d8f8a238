"""The same features with transformers: SigLIP on all the photos as one batch, DETR on batches of one size."""

from collections import defaultdict
from pathlib import Path

import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from torchvision.ops import box_convert, roi_align

from serve import serve

REGIONS = 16


def load(kind, source, **options):
    return kind.from_pretrained(source["model"], revision=source["revision"], **options)


def set_up(settings):
    siglip = load(transformers.SiglipVisionModel, settings["siglip"])
    siglip_processor = load(transformers.SiglipImageProcessorFast, settings["siglip"])
    detr = load(transformers.DetrForObjectDetection, settings["detr"], use_pretrained_backbone=False)
    detr.to(memory_format=torch.channels_last)
    detr_processor = load(transformers.DetrImageProcessorFast, settings["detr"])
    maps = []
    detr.model.input_projection.register_forward_pre_hook(lambda _, inputs: maps.append(inputs[0]))

    def embed(images):
        output = siglip(**siglip_processor(images=images, return_tensors="pt"))
        patches = output.last_hidden_state.transpose(1, 2).unflatten(2, (14, 14))
        return {"siglip": output.pooler_output, "siglip-grid": torch.nn.functional.adaptive_avg_pool2d(patches, 4)}

    def detect(images, height, width):
        inputs = detr_processor(images=images, size={"height": height, "width": width}, return_tensors="pt")
        output = detr(inputs.pixel_values.contiguous(memory_format=torch.channels_last))
        confidences = output.logits.softmax(-1)[..., :-1]
        top = confidences.amax(2).topk(REGIONS).indices
        boxes = box_convert(output.pred_boxes.take_along_dim(top[..., None], 1), "cxcywh", "xyxy").clamp(0, 1)
        cells = maps.pop()
        pooled = roi_align(cells, list(boxes * torch.tensor([cells.shape[3], cells.shape[2]] * 2)), 1, aligned=True)
        backbone = pooled.reshape(len(images), REGIONS, -1)
        return {"detr-boxes": boxes, "detr-classes": confidences.amax(1), "detr-backbone": backbone}

    @torch.inference_mode()
    def extract(photos):
        images = [Image.open(photo["path"]).convert("RGB") for photo in photos]
        by_size = defaultdict(list)
        for photo, image in zip(photos, images):
            by_size[photo["height"], photo["width"]].append(image)
        found = [detect(group, *size) for size, group in by_size.items()]
        features = embed(images) | {name: torch.cat([each[name] for each in found]) for name in found[0]}
        halves = {name: values.half().contiguous() for name, values in features.items()}
        save_file(halves, Path(settings["folder"], "peer.safetensors"))
        return halves

    facts = {name: values.numel() for name, values in extract(settings["photos"][:1]).items()}
    return lambda: len(extract(settings["photos"])["siglip"]), facts


serve(set_up)
