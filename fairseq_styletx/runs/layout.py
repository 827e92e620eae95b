"""Where things are in a run folder."""

BIN = "bin"
CORPUS = "corpus"
CLASSIFIER = "classifier/checkpoint_best.pt"
LANGUAGE_MODEL = "language_model/checkpoint_best.pt"
TEACHER = "teacher/checkpoint_best.pt"
