"""`locate` in torch, with the knots kept on the device."""

import numpy as np
import torch
from torch import Tensor

from honam.kernels.locate import ABSENT, CLAMPED, UNEXPECTED_MISSING, UNSEEN_CATEGORY, Grid


class TorchGrid:
    def __init__(self, grid: Grid, device: torch.device) -> None:
        _, knots, codes, _, _ = grid.layout.T
        padded_knots = np.full((len(knots), max(2, knots.max() + 1)), np.inf)
        padded_codes = np.full((len(codes), codes.max()), np.nan)
        for feature, (start, count, special, _, _) in enumerate(grid.layout):
            padded_knots[feature, :count] = grid.points[start : start + count]
            padded_codes[feature, :special] = grid.points[start + count : start + count + special]
        self._knots, self._codes = torch.tensor(padded_knots, device=device), torch.tensor(padded_codes, device=device)
        self._layout = torch.tensor(grid.layout.T[..., None], device=device)

    def locate(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Values as [features, rows], to positions and flags as [rows, features]."""
        start, count, _, missing_row, had_missing = self._layout
        first, last = self._knots[:, :1], self._knots.gather(1, (count - 1).clamp(min=0))
        held = torch.where(count > 0, values.nan_to_num().clamp(first, last), 0).contiguous()
        low = (torch.searchsorted(self._knots, held, right=True) - 1).clamp(min=0)
        below, above = self._knots.gather(1, low), self._knots.gather(1, low + 1)
        positions = torch.where(count > 0, (start + low) + (held - below) / (above - below), start + values)
        flags = ((count > 0) & (held != values)) * CLAMPED
        for index, code in enumerate(self._codes.T):
            is_code = values == code[:, None]
            positions, flags = torch.where(is_code, start + count + index, positions), flags * ~is_code
        is_missing, is_unseen = values.isnan(), values.isneginf()
        positions = torch.where(
            is_missing,
            start + missing_row + 1 - had_missing,
            torch.where(is_unseen, start + missing_row + 1, positions),
        )
        flags = torch.where(
            is_missing, (1 - had_missing) * UNEXPECTED_MISSING, torch.where(is_unseen, UNSEEN_CATEGORY, flags)
        )
        is_absent = values == ABSENT
        positions, flags = torch.where(is_absent, start + missing_row + 1, positions), flags * ~is_absent
        return positions.T, flags.T.to(torch.int8)
