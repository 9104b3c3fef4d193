"""Sentence vectors from an ONNX model, in this process."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from ember_core.embedding.models import Model

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # the API switch can come too late

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

MAX_TOKENS = 256
MAX_CHARACTERS = 16 * MAX_TOKENS
MAX_THREADS = 8
BATCH_TOKENS = 512


class OnnxBackend:
    """Embeds each text alone, several at a time.

    Dynamic quantisation scales a whole batch together, so a text's vector would depend on its
    neighbours. Alone it is the same in every process, and on a CPU no slower.
    """

    def __init__(self, model: Model) -> None:
        tokenizer = Tokenizer.from_file(model["tokenizer"])
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model["weights"], options, ["CPUExecutionProvider"])
        self._inputs = [declared.name for declared in self._session.get_inputs()]
        self._model = model
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS))

    def embed(self, texts: Sequence[str], *, hurried: bool = False) -> list[bytes]:
        return [vector for [vector] in self._pool.map(self._run, [[ids] for ids in self._token_ids(texts)])]

    def embed_words(self, words: Sequence[str]) -> list[bytes]:
        """Nearly what `embed` gives. Texts this short are several times quicker in batches of one length."""
        token_ids, by_length = self._token_ids(words), defaultdict(list)
        for at, ids in enumerate(token_ids):
            by_length[len(ids)].append(at)
        batches = [
            places[start : start + size]
            for length, places in by_length.items()
            for size in [max(BATCH_TOKENS // length, 1)]
            for start in range(0, len(places), size)
        ]
        results = self._pool.map(self._run, [[token_ids[at] for at in batch] for batch in batches])
        vectors = dict(zip(chain(*batches), chain(*results), strict=True))
        return [vectors[at] for at in range(len(words))]

    def sample_words(self, count: int) -> list[str]:
        """Words from all over the model's vocabulary."""
        size = self._tokenizer.get_vocab_size()
        tokens = (self._tokenizer.id_to_token(at) or "" for at in range(0, size, max(size // count, 1)))
        return ["".join(filter(str.isalpha, token)) for token in tokens]

    def _token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        prefixed = [self._model["prefix"] + text[:MAX_CHARACTERS] for text in texts]
        return [each.ids for each in self._tokenizer.encode_batch(prefixed)]

    def _run(self, batch: list[list[int]]) -> list[bytes]:
        ids = np.array(batch, dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        outputs = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        if outputs.ndim == 3:
            outputs = outputs[:, 0] if self._model["pooling"] == "cls" else outputs.mean(axis=1)
        return [(each / (np.linalg.norm(each) or 1)).astype(np.float32).tobytes() for each in outputs]
