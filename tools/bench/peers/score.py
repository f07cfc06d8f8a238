"""Scores COCO results as COCOEvalCap does, with only the metrics asked for, and without loading pycocotools."""

import argparse
import json
from collections import defaultdict

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

SCORERS = {"bleu": Bleu, "rouge": Rouge, "cider": Cider, "meteor": Meteor}


def load(path):
    with open(path, "rb") as file:
        return json.load(file)


def tokenized(annotations):
    by_image = defaultdict(list)
    for annotation in annotations:
        by_image[annotation["image_id"]].append(annotation)
    return PTBTokenizer().tokenize(by_image)


parser = argparse.ArgumentParser()
for flag in ("--references", "--candidates", "--metrics"):
    parser.add_argument(flag, required=True)
flags = parser.parse_args()
references = tokenized(load(flags.references)["annotations"])
candidates = tokenized(load(flags.candidates))
for name in flags.metrics.split(","):
    print(name, SCORERS[name]().compute_score(references, candidates)[0])
