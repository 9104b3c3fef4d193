"""Sentence vectors from an ONNX model, in this process."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ember_core.embedding.models import Model

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # the API switch can come too late

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

MAX_TOKENS = 256
MAX_CHARACTERS = 16 * MAX_TOKENS
MAX_THREADS = 8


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
        prefixed = [self._model["prefix"] + text[:MAX_CHARACTERS] for text in texts]
        return list(self._pool.map(self._run, [each.ids for each in self._tokenizer.encode_batch(prefixed)]))

    def _run(self, token_ids: list[int]) -> bytes:
        ids = np.array([token_ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        if output.ndim == 2:
            output = output[0] if self._model["pooling"] == "cls" else output.mean(axis=0)
        return bytes((output / (np.linalg.norm(output) or 1)).astype(np.float32).tobytes())
