"""What Python's transformers gives for the inputs in a folder. Run by compare.ts."""
import json
import sys
from pathlib import Path

import torch
import transformers
from PIL import Image

folder = Path(sys.argv[1])
job = json.loads((folder / "job.json").read_text(encoding="utf8"))
torch.set_grad_enabled(False)


def load(kind, source, **options):
    return kind.from_pretrained(source["model"], revision=source["revision"], **options)


def pixels(processor, name):
    return processor(images=Image.open(folder / name), do_resize=False, return_tensors="pt")


siglip = load(transformers.SiglipModel, job["siglip"])
siglip_processor = load(transformers.SiglipProcessor, job["siglip"])
detr = load(transformers.DetrForObjectDetection, job["detr"], use_pretrained_backbone=False)
detr_processor = load(transformers.DetrImageProcessor, job["detr"])

outputs = {}
for index in range(job["photos"]):
    image = siglip.vision_model(**pixels(siglip_processor.image_processor, f"siglip-{index}.png"))
    found = detr(**pixels(detr_processor, f"detr-{index}.png"))
    outputs.setdefault("siglip", []).append(image.pooler_output)
    outputs.setdefault("siglip-patches", []).append(image.last_hidden_state)
    outputs.setdefault("detr-logits", []).append(found.logits)
    outputs.setdefault("detr-boxes", []).append(found.pred_boxes)
ids = siglip_processor.tokenizer(job["texts"], padding="max_length", truncation=True, return_tensors="pt").input_ids
outputs["text-tokens"] = list(ids)
outputs["text"] = list(siglip.get_text_features(input_ids=ids))

flat = {name: [tensor.flatten().tolist() for tensor in tensors] for name, tensors in outputs.items()}
(folder / "reference.json").write_text(json.dumps(flat))
