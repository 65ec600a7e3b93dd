from overtone.cli import options
from overtone.cli.figures import print_checks
from overtone.cli.terminal import print_table


def inspect(model: options.ModelFile, json: options.Json = False) -> None:
    """Show what a model is, and how it was made."""
    import overtone

    loaded = overtone.load(model)
    info = loaded.info
    if json:
        print(info.model_dump_json(indent=2))
        return
    shares = zip(info.classes, info.data.class_shares, strict=True)
    facts = [
        ("Model", f"{info.model}, from Overtone {info.overtone_version}, seed {info.seed}"),
        ("Classes", ", ".join(f"{label} ({share:.0%})" for label, share in shares)),
        ("Data", f"{info.data.rows:,} rows, fingerprint {info.data.fingerprint[:16]}"),
        ("Words", f"{len(loaded.pipeline.vocabulary.words):,}"),
    ]
    print_table(None, facts, left=2)
    print("\nSettings:")
    print_table(None, [(k, options.as_typed(v)) for k, v in info.settings.items()], left=2)
    print_checks(info)
