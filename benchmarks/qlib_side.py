"""Runs in Qlib's own environment: `python qlib_side.py FOLDER` computes formulas on FOLDER/rows.parquet.

The formulas are those of FOLDER/formulas.json, or else Alpha158's. It leaves qlib.parquet and qlib.json in FOLDER.
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import qlib
from qlib.contrib.data.loader import Alpha158DL
from qlib.data import D

CORES = 2


def write_store(rows: pd.DataFrame, folder: Path) -> None:
    days = pd.DatetimeIndex(rows["day"].unique()).sort_values()
    spans = []
    for symbol, own in rows.groupby("ts_code"):
        (folder / "features" / symbol.lower()).mkdir(parents=True)
        first, last = own["day"].iloc[[0, -1]]
        spans.append(f"{symbol}\t{first:%F}\t{last:%F}")
        for field in own.columns.difference(["ts_code", "trade_date", "day"]):
            values = np.hstack([days.get_loc(first), own[field]]).astype("<f4")
            values.tofile(folder / "features" / symbol.lower() / f"{field}.day.bin")
    for name, lines in {"calendars/day.txt": days.strftime("%F"), "instruments/all.txt": spans}.items():
        (folder / name).parent.mkdir()
        (folder / name).write_text("\n".join(lines))


def main(folder: Path) -> None:
    rows = pd.read_parquet(folder / "rows.parquet")
    write_store(rows.assign(day=pd.to_datetime(rows["trade_date"])), folder / "store")
    given = folder / "formulas.json"
    formulas = json.loads(given.read_text()) if given.exists() else Alpha158DL.get_feature_config()[0]
    qlib.init(provider_uri=str(folder / "store"), kernels=CORES, expression_cache=None, dataset_cache=None)
    began, cpu_before = time.perf_counter(), cpu_seconds()
    values = D.features(D.instruments("all"), formulas)
    seconds, cpu = time.perf_counter() - began, cpu_seconds() - cpu_before
    values.sort_index().reset_index(drop=True).to_parquet(folder / "qlib.parquet")
    (folder / "qlib.json").write_text(json.dumps({"seconds": seconds, "cpu_seconds": cpu}))


def cpu_seconds() -> float:
    """Qlib's workers have ended by the time that it answers, so they count as children."""
    return sum(os.times()[:4])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
