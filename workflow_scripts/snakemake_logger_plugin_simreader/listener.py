"""Tell the display what Snakemake logs and what the jobs print, one thing at a time."""

import logging
import sys
import threading
import time
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

from simreader.runner.progress.capture import Capture
from simreader.runner.progress.failures import describe_exit_status, without_control_codes
from simreader.runner.progress.live import JobStart, LiveDisplay
from simreader.runner.progress.screen import Screen
from snakemake_logger_plugin_simreader import internals

_SECONDS_BETWEEN_FRAMES = 0.25
_PRINTED_BY_JOB = "is_printed"  # marks the records that we add for the sake of the full log


class Listener:
    """A listener is called by Snakemake's threads, and has one of its own to redraw the view."""

    def __init__(self, has_colour: bool) -> None:
        self._capture = Capture()
        screen = Screen(
            self._capture.original,
            may_redraw=self._capture.includes_stdout,
            has_colour=has_colour,
        )
        self.display = LiveDisplay(screen)
        self._lock = threading.Lock()
        self._is_closed = False
        # Snakemake logs a job's exception, and only then which job has failed, on the same thread.
        self._error_by_thread: dict[int | None, str] = {}
        # On a full disk, each line that we log would print a complaint, for us to log in turn.
        logging.raiseExceptions = False
        threading.Thread(target=self._keep_drawing, daemon=True).start()

    def take(self, record: logging.LogRecord) -> None:
        """Pass one of Snakemake's records to the display, after what the jobs printed before it."""
        if hasattr(record, _PRINTED_BY_JOB):
            return
        event = getattr(record, "event", None)
        with self._lock:
            self._pass_on_printed_lines(with_unfinished=event == LogEvent.JOB_ERROR)
            if not self._take_event(event, vars(record)):
                self._take_message(event, record)

    def close(self) -> None:
        """Give the screen back, and have the display sum up the run."""
        with self._lock:
            if self._is_closed:  # Python closes every handler again as it exits.
                return
            self._is_closed = True
            self._capture.release()
            self._pass_on_printed_lines(with_unfinished=True)
            self.display.errors += self._error_by_thread.values()
            self.display.end(sys.exception())

    def _keep_drawing(self) -> None:
        last_frame = 0.0
        while True:
            self._capture.wait(_SECONDS_BETWEEN_FRAMES)
            with self._lock:
                if self._is_closed:
                    return
                self._pass_on_printed_lines()
                if time.monotonic() - last_frame >= _SECONDS_BETWEEN_FRAMES:
                    self.display.refresh()
                    last_frame = time.monotonic()

    def _pass_on_printed_lines(self, with_unfinished: bool = False) -> None:
        for raw_line in self._capture.new_lines(with_unfinished):
            line = without_control_codes(raw_line)
            internals.add_to_full_log(line, mark=_PRINTED_BY_JOB)
            self.display.job_printed(line)

    def _take_event(self, event: LogEvent | None, fields: dict[str, Any]) -> bool:
        """Handle a record about the jobs, and say whether it was one."""
        if event == LogEvent.RUN_INFO:
            jobs_by_rule = {rule: jobs for rule, jobs in fields["stats"].items() if rule != "total"}
            self.display.expect(jobs_by_rule)
        elif event == LogEvent.JOB_INFO:
            start = JobStart(
                number=fields["jobid"],
                rule=fields["rule_name"],
                wildcards=fields["wildcards"],
                logs=[Path(path) for path in fields["log"]],
                is_local=fields["local"],
                time=fields["created"],
            )
            self.display.job_started(start)
        elif event == LogEvent.JOB_FINISHED:
            self.display.job_finished(fields["job_id"])
        elif event == LogEvent.JOB_ERROR:
            error = self._error_by_thread.pop(fields["thread"], "")
            self.display.job_failed(fields["jobid"], _describe_ending(fields["rule_msg"] or error))
        else:
            return False
        return True

    def _take_message(self, event: LogEvent | None, record: logging.LogRecord) -> None:
        """Handle a record whose meaning is in its text alone."""
        message = record.getMessage()
        if internals.warns_of_what_is_usual(message):
            return
        if internals.says_run_failed(message):
            self.display.has_failed = True
        elif missing := internals.missing_outputs_in(message):
            files = ", ".join(missing.files) or "a file"
            self.display.job_failed(missing.job_number, f"It did not write {files}.")
        elif event == LogEvent.ERROR:
            if error_of_no_job := self._error_by_thread.get(record.thread):
                self.display.errors.append(error_of_no_job)
            self._error_by_thread[record.thread] = message
        elif internals.says_run_is_stopping(message):
            self.display.is_interrupted = True
        elif internals.says_nothing_is_to_be_done(message):
            self.display.has_nothing_to_do = True
        elif event is None and record.levelno >= logging.WARNING:
            self.display.warn(message)


def _describe_ending(error: str) -> str:
    status = internals.exit_status_in(error)
    if status is not None:
        return describe_exit_status(status)
    return " ".join(error.split()) or "It gave no reason."
