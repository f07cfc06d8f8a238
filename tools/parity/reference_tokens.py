"""A JSON list of captions on standard input; the same list, as pycocoevalcap tokenizes it, on standard output."""
import json
import sys

from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

captions = json.load(sys.stdin.buffer)
json.dump(PTBTokenizer().tokenize({0: [{"caption": caption} for caption in captions]})[0], sys.stdout)
