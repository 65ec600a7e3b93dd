"""What the command line chose. Each benchmark brings its own defaults."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.workloads import folder_of


@dataclass(frozen=True)
class Options:
    data: Path
    chosen_sets: list[str] | None = None
    chosen_models: list[str] | None = None
    chosen_peers: list[str] | None = None

    def folders(self, *default: str) -> list[Path]:
        return [folder_of(name, self.data) for name in self.chosen_sets or default]

    def models(self, *default: str) -> list[str]:
        return list(default) if self.chosen_models is None else self.chosen_models

    def peers(self, *available: str) -> list[str]:
        """The chosen peers among those that this benchmark can measure."""
        chosen = available if self.chosen_peers is None else self.chosen_peers
        return [name for name in available if name in chosen]
