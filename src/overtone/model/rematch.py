"""A model against an older one, on rows that neither was trained on."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from overtone.evaluation.outcome import Outcome
from overtone.evaluation.paired import ALPHA, clustered_mcnemar, mcnemar
from overtone.kernels.jit import Array


class Rematch(BaseModel):
    rows: int
    basis: Literal["all", "unseen", "seen"]  # no row was learned; those were left out; all were
    accuracy: float  # the older one's
    difference: float
    only_new_right: int
    only_old_right: int
    p: float  # McNemar's
    verdict: Literal["better", "worse", "undecided"]

    @classmethod
    def of(
        cls, new: Outcome, old: Outcome, new_rows: Array | None, old_rows: Array | None
    ) -> "Rematch":
        """new_rows, old_rows: what each model has surely not seen, if it has seen many."""
        known = [rows for rows in (new_rows, old_rows) if rows is not None]
        fair = np.all(known, axis=0)
        basis: Literal["all", "unseen", "seen"] = (
            "all" if not known else "unseen" if fair.any() else "seen"
        )
        if basis == "unseen":
            new, old = new.take(fair), old.take(fair)
        lead = new.correct.astype(int) - old.correct
        gained, lost = int((lead > 0).sum()), int((lead < 0).sum())
        p = (
            mcnemar(gained, lost)
            if new.units is None
            else clustered_mcnemar(np.bincount(new.units, lead))
        )
        # Remembering rows proves nothing, though failing on them is still a failure.
        remembered = basis == "seen" and new_rows is not None and gained > lost
        return cls(
            rows=len(lead),
            basis=basis,
            accuracy=old.correct.mean(),
            difference=lead.mean(),
            only_new_right=gained,
            only_old_right=lost,
            p=p,
            verdict="undecided"
            if p >= ALPHA or remembered
            else "better"
            if gained > lost
            else "worse",
        )

    def sentence(self) -> str:
        finding = (
            "cannot be told from" if self.verdict == "undecided" else f"is {self.verdict} than"
        )
        remark = {
            "all": "",
            "unseen": f" That is on {self.rows:,} rows that neither model was trained on.",
            "seen": " These rows were trained on, so they cannot show a gain. Use new ones.",
        }
        return (
            f"The new model {finding} the old one: {100 * self.difference:+.1f} points on its "
            f"{self.accuracy:.1%} (McNemar's p = {self.p:.2g}).{remark[self.basis]}"
        )
