"""Save a tiny model of each family that has none yet, with its answers, under tests/fixtures.

Run from the project's folder: python -m tools.model_fixtures. Never replace a fixture: later
versions must load each one and answer the same.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import overtone
from overtone.families import FAMILIES, family
from overtone.model.file import FORMAT_VERSION
from tests.samples import reviews, save_tiny_encoder

FOLDER = Path(f"tests/fixtures/format-{FORMAT_VERSION}")
TEXTS = ["so great", "an awful, dreadfully broken lamp", "Très <b>plain</b> 好 :-)", "zzz", ""]
SMALL = {
    "vectors": "random",
    "dim": 8,
    "filters": 4,
    "units": 4,
    "dense": (),
    "trees": 3,
    "epochs": 3,
    "lr": 0.02,
}


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    data = reviews(120, ("negative", "neutral", "positive"), noise=0.1)
    with TemporaryDirectory() as encoder:
        save_tiny_encoder(Path(encoder))
        for name in FAMILIES:
            if not (path := FOLDER / f"{name}.ovt").exists():
                fields = family(name).Settings.model_fields
                settings = {k: v for k, v in (SMALL | {"encoder": encoder}).items() if k in fields}
                model = overtone.train(*data, name, **settings)
                if "encoder" in settings:
                    model.info.settings["encoder"] = "tiny-bert"
                model.save(path)
                answers = dict(zip(TEXTS, model.predict_proba(TEXTS).tolist(), strict=True))
                path.with_suffix(".json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
