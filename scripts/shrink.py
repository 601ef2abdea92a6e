"""Takes a tuned encoder part of the way back to its base: `python -m scripts.shrink MODEL SHARE`, in place.

SHARE of each low-rank update is kept, and the head stays as it is. That trades accuracy on answers like the training
data for accuracy on other subjects (Wortsman et al. 2022). Afterwards, choose the thresholds in model.json anew.
"""

from pathlib import Path

import click

from grader.models.folder import load_model, save_model


@click.command(help=__doc__)
@click.argument("folder", metavar="MODEL", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("share", type=click.FloatRange(0, 1))
def main(folder: Path, share: float) -> None:
    model = load_model(folder)
    weights = {name: each.float() * share if name.endswith(".up") else each for name, each in model.weights.items()}
    training = {"shrunk_to": share, "before": model.config.training}
    save_model(folder, model.config.model_copy(update={"training": training}), weights)


if __name__ == "__main__":
    main()
