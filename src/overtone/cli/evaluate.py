from dataclasses import replace

from overtone.cli import options
from overtone.cli.figures import print_confusion, print_headline
from overtone.cli.files import Requested, reads_files
from overtone.cli.terminal import print_table


@reads_files(labelled=True)
def evaluate(
    request: Requested,
    model: options.ModelFile,
    data: options.Data,
    threads: options.Threads = None,
    json: options.Json = False,
) -> None:
    """Measure a model on labelled texts."""
    import overtone
    from overtone.data.reading import read_file

    loaded = overtone.load(model, threads)
    examples = read_file(data, replace(request(), like=loaded.info.data.origin)).examples
    metrics = overtone.evaluate(loaded, examples.texts, examples.labels, examples.groups)
    if json:
        print(metrics.model_dump_json(indent=2))
        return
    print(f"On {metrics.rows:,} rows:")
    print_headline(metrics)
    area = "" if metrics.roc_auc is None else f", ROC AUC {metrics.roc_auc:.3f}"
    print(f"  Loss {metrics.loss:.3f}{area}, calibration error {metrics.calibration_error:.3f}\n")
    print_table(
        ["label", "rows", "precision", "recall", "specificity", "F1"],
        [
            [
                c.label,
                f"{c.rows:,}",
                *(f"{x:.1%}" for x in (c.precision, c.recall, c.specificity, c.f1)),
            ]
            for c in metrics.classes
        ],
    )
    print()
    print_confusion(metrics)
