"""The base of every group of settings."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Hooks read a cached plain copy, so a section has JSON values and no methods.

    The docstring under each field is what `ember config` shows for it.
    """

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


def any_case(value: object) -> object:
    """A validator for a choice among names, which may be typed in any letter case."""
    return value.strip().lower() if isinstance(value, str) else value
