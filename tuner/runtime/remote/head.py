"""The head's end of a remote call: submit it as a Ray Job, and relay what it prints.

Ray's job log would merge stdout with stderr, so a job writes them to two files.
"""

import json
import os
import shlex
import sys
import time
import uuid
from functools import cache
from pathlib import Path

from ray.job_submission import JobDetails, JobStatus, JobSubmissionClient

from graphs.support import InputError, RunError, first_line, say
from tuner.experiment.provenance import training_code
from tuner.runtime.remote.copying import HEAD_WORKDIR

__all__ = ["run", "stop"]

_DASHBOARD = "http://127.0.0.1:8265"
_LOGS = Path.home() / "shorttune" / "jobs"
_WORKDIR = str(Path.home() / HEAD_WORKDIR)
_POLL_SECONDS = 0.5
# A job is stopped as if by Ctrl-C, and gets time to close its record.
_RUNTIME_ENV = {"env_vars": {"RAY_JOB_STOP_SIGNAL": "SIGINT", "RAY_JOB_STOP_WAIT_TIME_S": "30"}}


def run(record: str, request: str, workdir: str) -> int:
    """Submit the request as a Ray Job, or find it running. Relay its output, and return its exit code."""
    wanted = json.loads(request)
    metadata = {"record": record, "command": shlex.join(wanted["argv"]), "files": wanted["files"]}
    if job := _running(record):
        job_id = job.submission_id
        if job.metadata != metadata:
            raise InputError(
                f"{record} is already running, with other options or files:\n  {job.metadata['command']}\n"
                f"Repeat that command to attach, or run `ray job stop {job_id}` on the head."
            )
        say(f"Attached to the running job {job_id}.")
    elif wanted["code"] != training_code():
        raise InputError("The cluster has other training code than yours. Update it with `ray up`, or add --local.")
    else:
        job_id = _submit(metadata)
    return _relay(job_id, workdir)


def stop(record: str) -> int:
    """Stop the record's job, if it has one, and wait until it has ended."""
    if job := _running(record):
        _client().stop_job(job.submission_id)
        while not _client().get_job_status(job.submission_id).is_terminal():
            time.sleep(_POLL_SECONDS)
    return 0


@cache
def _client() -> JobSubmissionClient:
    try:
        return JobSubmissionClient(_DASHBOARD)
    except OSError as error:
        raise RunError(f"Ray on the head does not answer: {error}\nRun `ray up` again, or add --local.") from error


def _running(record: str) -> JobDetails | None:
    for job in _client().list_jobs():
        if (job.metadata or {}).get("record") == record and not job.status.is_terminal():
            return job
    return None


def _submit(metadata: dict[str, str]) -> str:
    job_id = f"shorttune-{uuid.uuid4().hex[:8]}"
    say(f"Starting the job {job_id}.")  # fails, as it should, if the caller has already pressed Ctrl-C
    files = Path.home() / metadata["files"]
    files.mkdir(parents=True, exist_ok=True)
    (_LOGS / job_id).mkdir(0o700, parents=True)  # messages may quote texts
    for stream in "stdout", "stderr":
        (_LOGS / job_id / stream).touch()
    folder, logs = shlex.quote(str(files)), shlex.quote(str(_LOGS / job_id))
    # `ray up` sets OMP_NUM_THREADS=1, which would leave the driver one core to encode the texts with.
    entrypoint = (
        f"cd {folder} && exec env -u OMP_NUM_THREADS TUNER_FILES={folder} {shlex.quote(sys.executable)} "
        f"-P -m tuner.remote.job {metadata['command']} >{logs}/stdout 2>{logs}/stderr"
    )
    _client().submit_job(entrypoint=entrypoint, submission_id=job_id, metadata=metadata, runtime_env=_RUNTIME_ENV)
    return job_id


def _relay(job_id: str, workdir: str) -> int:
    """Copy the job's output until it ends, and return its exit code. Paths are changed to the caller's workdir."""
    in_json = json.dumps(_WORKDIR)[1:-1], json.dumps(workdir)[1:-1]
    with (_LOGS / job_id / "stderr").open("rb") as stderr:
        while True:
            job = _client().get_job_info(job_id)
            sys.stderr.buffer.write(stderr.read().replace(os.fsencode(_WORKDIR), os.fsencode(workdir)))
            sys.stderr.flush()
            if job.status.is_terminal():
                break
            time.sleep(_POLL_SECONDS)
    stdout = (_LOGS / job_id / "stdout").read_text("utf-8", errors="replace")
    sys.stdout.write(stdout.replace(*in_json))
    if job.status == JobStatus.STOPPED:
        return 130
    if job.driver_exit_code is None or job.driver_exit_code < 0:
        raise RunError(f"The job was killed. {first_line(job.message)}\nRun the same command again to resume.")
    return int(job.driver_exit_code)
