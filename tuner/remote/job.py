"""The head's end of a remote command, run over SSH as `python -m tuner.remote.job REQUEST`.

It submits the command as a Ray Job, or finds it running, then relays the job's output and exit code.
Ray's job log would merge stdout with stderr, so the job writes them to two files.
"""

import json
import os
import shlex
import sys
import time
import uuid
from pathlib import Path

from ray.job_submission import JobDetails, JobStatus, JobSubmissionClient

from tuner.remote.records import HEAD_WORKDIR

_DASHBOARD = "http://127.0.0.1:8265"
_LOGS = Path.home() / "shorttune" / "jobs"
_WORKDIR = str(Path.home() / HEAD_WORKDIR)
_POLL_SECONDS = 0.5
# To stop a job is to press Ctrl-C in it, and to give it the time to close its record.
_STOPPING = {"RAY_JOB_STOP_SIGNAL": "SIGINT", "RAY_JOB_STOP_WAIT_TIME_S": "30"}


def main(record: str, workdir: str, argv: list[str] | None = None, files: str = "") -> int:
    """Run `shorttune ARGV` as the job of `record`; without `argv`, stop that job.

    The output names the caller's `workdir`, to which the results go, in place of the head's.
    """
    try:
        client = JobSubmissionClient(_DASHBOARD)
    except ConnectionError:
        _say("The head answers, but Ray is not running on it. Start it again with `ray up`, or add --local.")
        return 2
    job = _running(client, record)
    if argv is None:
        if job:
            client.stop_job(job.submission_id)
            _follow(client, job.submission_id, workdir, from_start=False)
        return 0

    request = {"record": record, "command": shlex.join(["shorttune", *argv]), "files": files}
    if job is None:
        job_id = _submit(client, request)
    elif job.metadata == request:
        job_id = job.submission_id
        _say(f"Attached to the running job {job_id}.")
    else:
        _say(
            f"{record} is already running, with other options or files:\n  {job.metadata['command']}\n"
            f"Repeat that command to attach, or run `ray job stop {job.submission_id}` on the head."
        )
        return 2
    shown = json.dumps(workdir)[1:-1] if "--json" in argv else workdir
    return _follow(client, job_id, shown, from_start=True)


def _running(client: JobSubmissionClient, record: str) -> JobDetails | None:
    jobs = (job for job in client.list_jobs() if (job.metadata or {}).get("record") == record)
    return next((job for job in jobs if not job.status.is_terminal()), None)


def _submit(client: JobSubmissionClient, request: dict[str, str]) -> str:
    job_id = f"shorttune-{uuid.uuid4().hex[:8]}"
    _say(f"Starting the job {job_id}.")  # fails, as it should, if the caller has already pressed Ctrl-C
    files = Path.home() / request["files"]
    files.mkdir(parents=True, exist_ok=True)
    (_LOGS / job_id).mkdir(parents=True)
    for stream in "stdout", "stderr":
        (_LOGS / job_id / stream).touch()
    folder, logs = shlex.quote(str(files)), shlex.quote(str(_LOGS / job_id))
    # `ray up` sets OMP_NUM_THREADS=1, which would leave the driver one core to encode the texts with.
    entrypoint = (
        f"cd {folder} && exec env -u OMP_NUM_THREADS TUNER_FILES={folder} {request['command']} "
        f"--workdir {shlex.quote(_WORKDIR)} --address auto >{logs}/stdout 2>{logs}/stderr"
    )
    client.submit_job(
        entrypoint=entrypoint, submission_id=job_id, metadata=request, runtime_env={"env_vars": _STOPPING}
    )
    return job_id


def _follow(client: JobSubmissionClient, job_id: str, workdir: str, *, from_start: bool) -> int:
    with (_LOGS / job_id / "stdout").open("rb") as stdout, (_LOGS / job_id / "stderr").open("rb") as stderr:
        if not from_start:
            stderr.read()
        while True:
            job = client.get_job_info(job_id)  # before reading, so that the last lines are not missed
            for log, stream in (stderr, sys.stderr), (stdout, sys.stdout):
                stream.buffer.write(log.read().replace(os.fsencode(_WORKDIR), os.fsencode(workdir)))
                stream.flush()
            if job.status.is_terminal():
                break
            time.sleep(_POLL_SECONDS)
    if job.status == JobStatus.STOPPED:
        return 130
    if job.driver_exit_code is None or job.driver_exit_code < 0:
        _say(f"The job was killed: {job.message.splitlines()[0]}\nRun the same command again to resume.")
        return 1
    return int(job.driver_exit_code)


def _say(message: str) -> None:
    sys.stderr.write(f"{message}\n")


if __name__ == "__main__":
    try:
        sys.exit(main(**json.loads(sys.argv[1])))
    except BrokenPipeError:  # the connection is gone; the job does not need it
        sys.exit(1)
