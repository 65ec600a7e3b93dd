"""model2vec's trained classifier over a static model distilled from e5-small-v2, texts uncut."""

from collections.abc import Sequence
from pathlib import Path

from model2vec.distill import distill
from model2vec.inference import StaticModelPipeline
from model2vec.train import StaticModelForClassification

from benchmarks.cache import CACHE
from benchmarks.contenders import Contender
from benchmarks.datasets import Examples

STATIC_MODEL = CACHE / "e5-small-v2-256"


class Model2Vec(Contender):
    def fit(self, examples: Examples) -> None:
        if not STATIC_MODEL.exists():
            distill("intfloat/e5-small-v2", pca_dims=256).save_pretrained(STATIC_MODEL)
        classifier = StaticModelForClassification.from_pretrained(STATIC_MODEL, max_length=None)
        classifier.fit(examples.texts, examples.labels, device="cpu")
        self.model = classifier.to_pipeline()  # Rust and NumPy, in place of PyTorch

    def predict(self, texts: list[str]) -> Sequence[str]:
        labels: list[str] = self.model.predict(texts, max_length=None).tolist()
        return labels

    def probabilities(self, texts: list[str]) -> list[dict[str, float]]:
        classes, rows = (
            list(map(str, self.model.classes_)),
            self.model.predict_proba(texts, max_length=None),
        )
        return [dict(zip(classes, row, strict=True)) for row in rows.tolist()]

    def save(self, path: Path) -> None:
        self.model.save_pretrained(str(path))

    def load(self, path: Path) -> None:
        self.model = StaticModelPipeline.from_pretrained(path)
