"""The side of parity.ts that transformers computes: each photo's greedy caption, and the logits of each of its steps."""

import json
import sys
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

settings = json.loads(sys.argv[1])
source = {"pretrained_model_name_or_path": settings["model"], "revision": settings["revision"]}
processor = AutoProcessor.from_pretrained(**source, do_image_splitting=False, size={"longest_edge": settings["side"]})
model = AutoModelForImageTextToText.from_pretrained(**source, dtype=torch.float32)

# From 4.55.1 on, a rounding fault gives most patches their neighbour's position (transformers issue 41190).
positions = model.model.vision_model.embeddings.position_embedding
positions.register_forward_pre_hook(lambda _, inputs: torch.arange(inputs[0].shape[1])[None])

turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": settings["question"]}]}
text = processor.apply_chat_template([turn], add_generation_prompt=True)
for index in range(settings["photos"]):
    path = Path(settings["folder"], f"{index}.png")
    inputs = processor(text=text, images=[Image.open(path)], return_tensors="pt")
    output = model.generate(**inputs, max_new_tokens=settings["longest"], output_logits=True, return_dict_in_generate=True)
    path.with_suffix(".json").write_text(json.dumps(output.sequences[0, inputs.input_ids.shape[1] :].tolist()))
    torch.cat(output.logits).numpy().tofile(path.with_suffix(".logits"))
