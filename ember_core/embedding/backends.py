"""Loading a model into this process. Each kind is imported only when it is needed."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.embedding.models import Backend, Model


def load_backend(model: Model) -> Backend:
    """Load a model into this process. For ONNX that takes about a second."""
    if model["kind"] == "onnx":
        from ember_core.embedding.onnx import OnnxBackend

        return OnnxBackend(model)
    from ember_core.embedding.remote import RemoteBackend

    return RemoteBackend(model)
