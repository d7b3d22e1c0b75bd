"""Model files: JSON with a format number. The built-in models are such files."""

from pathlib import Path

from nhmodel.breast.model.model import Model

BUILT_IN_FOLDER = Path(__file__).with_name("built_in")
BUILT_IN = ("stockholm", "cahres", "metabric", "synthesis")


def load_model(source: str | Path = "stockholm") -> Model:
    """Open a built-in model by name, or a model file by its path.

    >>> load_model("cahres").label
    'cahres (published)'
    """
    return Model.named(source, BUILT_IN, BUILT_IN_FOLDER)
