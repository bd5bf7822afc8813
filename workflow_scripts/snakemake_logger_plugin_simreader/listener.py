"""Tells the display what Snakemake logs and what the jobs print, one thing at a time."""

import logging
import re
import sys
import threading
import time
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from simreader.runner.progress.capture import Capture
from simreader.runner.progress.failures import ending_of
from simreader.runner.progress.run import RunDisplay
from simreader.runner.progress.screen import Screen, plain

_SECONDS_BETWEEN_FRAMES = 0.25
_SAYS_NOTHING = re.compile("Exiting because a job execution failed|At least one job did not")
_STATUS = re.compile(r"(?:exit status (\d+)|died with <Signals\.\w+: (\d+)>)\.$", re.MULTILINE)


class Listener:
    def __init__(self, has_colour: bool) -> None:
        self._capture = capture = Capture()
        self.display = RunDisplay(Screen(capture.original, capture.has_both, has_colour))
        self._lock, self._is_closed = threading.Lock(), False
        # By thread. Snakemake logs a job's exception, and only then which job has failed.
        self._exceptions: dict[int | None, str] = {}
        self._nested: list[str] | None = None
        # On a full disk, each line that we log would print a complaint, for us to log in turn.
        logging.raiseExceptions = False
        threading.Thread(target=self._keep_up, daemon=True).start()

    def take(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "is_printed"):
            with self._lock:
                fields = vars(record)
                self._hear(unfinished_too=fields.get("event") == LogEvent.JOB_ERROR)
                self._translate(fields.get("event"), record.getMessage(), fields)

    def close(self) -> None:
        with self._lock:
            if self._is_closed:  # Python closes every handler again as it exits
                return
            self._is_closed = True
            self._capture.release()
            self._hear(unfinished_too=True)
            self.display.errors += self._exceptions.values()
            self.display.end(sys.exception())

    def _keep_up(self) -> None:
        drawn = 0.0
        while True:
            self._capture.wait(_SECONDS_BETWEEN_FRAMES)
            with self._lock:
                if self._is_closed:
                    return
                self._hear()
                if time.monotonic() - drawn >= _SECONDS_BETWEEN_FRAMES:
                    self.display.refresh()
                    drawn = time.monotonic()

    def _hear(self, unfinished_too: bool = False) -> None:
        for line in map(plain, self._capture.lines(unfinished_too)):
            logger.info("%s", line, extra={"is_printed": True})  # for the full log
            self.display.heard(line)

    def _translate(self, event: LogEvent | None, message: str, fields: dict[str, Any]) -> None:
        display = self.display
        if event == LogEvent.RUN_INFO:
            display.expect({rule: n for rule, n in fields["stats"].items() if rule != "total"})
        elif event == LogEvent.JOB_INFO:
            names = "jobid", "rule_name", "wildcards", "log", "local", "created"
            display.started(*(fields[name] for name in names))
        elif event == LogEvent.JOB_FINISHED:
            display.finished(fields["job_id"])
        elif event == LogEvent.JOB_ERROR:
            exception = self._exceptions.pop(fields["thread"], "")
            display.failed(fields["jobid"], _ending(fields["rule_msg"] or exception))
        elif _SAYS_NOTHING.search(message):
            display.has_failed = True
        elif missing := re.search(r"Job (\d+) +completed successfully, but", message):
            files = re.findall(r"^(.*) \(missing locally", message, re.MULTILINE)
            display.failed(int(missing[1]), [f"It did not write {', '.join(files) or 'a file'}."])
        elif event == LogEvent.ERROR:
            if earlier := self._exceptions.get(fields["thread"]):
                display.errors.append(earlier)
            self._exceptions[fields["thread"]] = message
        elif retry := re.match(r"Trying to restart job (\d+)", message):
            display.retried(int(retry[1]))
        elif message.startswith(("Terminating processes on user", "Will exit after finishing")):
            display.is_interrupted = True
        elif message.startswith("Nothing to be done"):
            display.is_idle = True
        elif fields["levelno"] >= logging.WARNING and event is None:
            display.note(message)


def _ending(said: str) -> list[str]:
    if status := _STATUS.search(said):
        return [ending_of(int(status[1]) if status[1] else -int(status[2]))]
    return [" ".join(said.split()) or "It gave no reason."]
