"""Writes format-5/, with the code that introduced that format: python -m tests.released.write_format_5"""

import json
import tempfile
from pathlib import Path

import tuner
from tests.mock_hub import tiny_encoder
from tests.released.write_format_3 import write_sample_with_fits
from tests.support import rows_by_first_word, write_csv
from tuner import api

if __name__ == "__main__":
    write_sample_with_fits("format-5")
    rows = rows_by_first_word(200, labelled=60)
    with tempfile.TemporaryDirectory() as scratch:
        encoder = tiny_encoder(Path(scratch, "tiny"), layers=2)
        api.fit(
            str(write_csv(Path(scratch, "rows.csv"), rows[:195])),
            encoder=encoder,
            class_names=False,
            params={"ngram_buckets": 128},
            save="probed",
        )
    texts = [text for text, _ in rows[195:]]
    answers = tuner.load_classifier("probed").predict_proba(texts).tolist()
    Path("probed.json").write_text(json.dumps(dict(zip(texts, answers, strict=True))))
