from overtone.cli import options
from overtone.cli.figures import print_confusion, print_headline
from overtone.cli.terminal import print_table


def evaluate(
    model: options.ModelFile,
    data: options.Data,
    text: options.Text = None,
    label: options.Label = None,
    group: options.Group = None,
    threads: options.Threads = None,
    json: options.Json = False,
) -> None:
    """Measure a model on labelled texts."""
    import overtone
    from overtone.data.reading import read

    loaded = overtone.load(model, threads)
    examples = read(data, text=text, label=label, group=group)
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
