"""Beam search by transformers' `generate`, with its cache, on mBART at our size: it too normalizes before each block."""

import torch
from inputs import END, PADDING, START, encoder_input, feature_networks, feature_reader, padded, read_job
from serve import serve
from transformers import MBartConfig, MBartForConditionalGeneration

BATCH_SIZE = 64


def mbart(settings):
    sizes = {"layers": settings["layers"], "attention_heads": settings["heads"], "ffn_dim": settings["feedForward"]}
    config = MBartConfig(
        **{f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()},
        vocab_size=settings["subtokens"],
        d_model=settings["width"],
        activation_function="relu",
        pad_token_id=PADDING,
        bos_token_id=START,
        decoder_start_token_id=START,
        eos_token_id=END,
        forced_eos_token_id=None,
    )
    return MBartForConditionalGeneration(config).eval()


def set_up(options):
    job = read_job(options["folder"])
    settings = job["settings"]
    read_features = feature_reader(options["folder"], settings["images"])
    model, networks = mbart(settings), feature_networks(settings).eval()
    # Ours has fixed positions, and no norm on the embeddings.
    shared = [p for name, p in model.named_parameters() if "embed_positions" not in name and "_embedding" not in name]
    parameters = sum(p.numel() for p in [*shared, model.final_logits_bias, *networks.parameters()])

    @torch.inference_mode()
    def do_round():
        captions = []
        for start in range(0, len(job["photos"]), BATCH_SIZE):
            guides = padded([guide + [END] for guide in job["guides"][start : start + BATCH_SIZE]])
            features = read_features(job["photos"][start : start + BATCH_SIZE])
            x, visible = encoder_input(networks, features, guides, model.get_input_embeddings()(guides))
            captions += model.generate(
                inputs_embeds=x,
                attention_mask=visible.long(),
                num_beams=options["width"],
                min_new_tokens=options["length"],
                max_new_tokens=options["length"] + 1,
                use_cache=True,
            ).tolist()
        return len(captions)

    return do_round, {"parameters": parameters, "distinct photos": len(job["photos"])}


serve(set_up)
