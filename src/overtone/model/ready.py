"""A ready Hugging Face classifier as a model."""

import json

import numpy as np

import overtone
from overtone.data.examples import Origin
from overtone.data.targets import output_count
from overtone.errors import SettingError, needs
from overtone.model.info import DataInfo, Info
from overtone.model.pipeline import Pipeline
from overtone.runtime.blend import Blend
from overtone.runtime.predictor import Part
from overtone.text.pretrained import hub_file
from overtone.text.scanner import Scanner
from overtone.text.vocabulary import Vocabulary


def ready_classifier(name: str, threads: int) -> tuple[Pipeline, Info]:
    needs("torch", extra="transformers")
    from overtone.nn.classifier import KIND
    from overtone.nn.encoder import Encoder

    kinds = json.loads(hub_file(name, "config.json").read_bytes()).get("architectures") or []
    encoder = (
        Encoder.from_hub(name, KIND) if any("SequenceClassification" in k for k in kinds) else None
    )
    if encoder is None or encoder.model.config.num_labels < 2:
        raise SettingError(
            f"{name} is not a text classifier. To build on it, train with --model encoder --set "
            f"encoder={name}."
        )
    config = encoder.model.config
    classes = [config.id2label[number] for number in range(config.num_labels)]
    several = config.problem_type == "multi_label_classification"
    outputs = output_count(len(classes), several)
    blend = Blend(np.ones(1), np.zeros(outputs), np.full(outputs, 0.5) if several else None)
    pipeline = Pipeline(
        Scanner(), Vocabulary.of([]), [Part("classifier", {}, encoder.tensors())], blend, threads
    )
    data = DataInfo(
        rows=0, fingerprint="", class_shares=[1 / len(classes)] * len(classes), origin=Origin()
    )
    info = Info(
        model=name, family="classifier", settings={}, seed=0, overtone_version=overtone.__version__,
        classes=classes, multilabel=several, data=data,
    )  # fmt: skip
    return pipeline, info
