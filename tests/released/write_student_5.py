"""Writes format-5/student, with the code that introduced that format: python -m tests.released.write_student_5"""

import shutil
from pathlib import Path

from tests.mock_student import save_topic_student
from tests.released.write_format_3 import ASKED
from tests.support import run_module

if __name__ == "__main__":
    sample = Path(__file__).with_name("format-5")
    student = save_topic_student(sample / "student")
    # Opening a student runs none of its code, so the sample needs no copy of that.
    shutil.rmtree(student / "shorttune_serving")
    (student / "serve.py").unlink()
    (sample / "student.jsonl").unlink(missing_ok=True)
    result = run_module("predict", "--classifier", "student", *ASKED, "-o", "student.jsonl", cwd=sample)
    assert result.code == 0, result.err
