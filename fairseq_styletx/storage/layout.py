"""Where things are in a run folder."""

BIN = "bin"
CORPUS = "corpus"
# A pretrained rewriter's examples, and its adapter.
DATA, MODEL = "data", "model"
# In DATA.
UNPAIRED, SUMMARY = "unpaired.jsonl", "summary.txt"
REPORT = "report.html"
CLASSIFIER = "classifier/checkpoint_best.pt"
LANGUAGE_MODEL = "language_model/checkpoint_best.pt"
