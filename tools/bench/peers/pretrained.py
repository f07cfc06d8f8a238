"""The same captions with transformers, in float32: one tile a photo, greedily, with its cache of keys and values."""

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from serve import serve


def set_up(settings):
    source = {"pretrained_model_name_or_path": settings["model"], "revision": settings["revision"]}
    processor = AutoProcessor.from_pretrained(**source, do_image_splitting=False, size={"longest_edge": 512})
    model = AutoModelForImageTextToText.from_pretrained(**source, dtype=torch.float32)
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": settings["question"]}]}
    text = processor.apply_chat_template([turn], add_generation_prompt=True)

    @torch.inference_mode()
    def caption(path):
        inputs = processor(text=text, images=[Image.open(path).convert("RGB")], return_tensors="pt")
        ids = model.generate(**inputs, min_new_tokens=settings["steps"], max_new_tokens=settings["steps"])
        return processor.decode(ids[0, inputs.input_ids.shape[1] :])

    return lambda: len([caption(path) for path in settings["rounds"].pop(0)]), {}


serve(set_up)
