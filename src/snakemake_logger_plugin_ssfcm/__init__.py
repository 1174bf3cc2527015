"""One progress bar in place of Snakemake's output. Snakemake finds a logger plugin only as a top-level package."""

import logging
import sys
import time

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

_BAR = "{percentage:3.0f}% |{bar}| {n_fmt} of {total_fmt} jobs, {elapsed} so far, {remaining} left"
_SECONDS_BETWEEN_LINES = 30  # where the output is no terminal, and a bar cannot be redrawn
_NEWS = ("Nothing to be done", "Trying to restart job")


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._bar: tqdm | None = None
        self._started = self._last_line = time.monotonic()
        self._messages: dict[int, str] = {}  # what each job does, by its number

    def emit(self, record: logging.LogRecord) -> None:
        facts, text = vars(record), record.getMessage()
        match facts.get("event"):
            case LogEvent.RUN_INFO:
                self._start(facts.get("stats", {}).get("total", 0))
            case LogEvent.PROGRESS:
                self._advance(facts["done"], facts["total"])
            case LogEvent.JOB_INFO:
                self._messages[facts["jobid"]] = facts.get("rule_msg") or facts["rule_name"]
            case LogEvent.JOB_ERROR:
                job = self._messages.get(facts["jobid"], facts["rule_name"])
                logs = f"\n  Its log: {', '.join(facts['log'])}" if facts.get("log") else ""
                cause = f"\n  {facts['rule_msg']}" if facts.get("rule_msg") else ""
                self._say(f"This job failed: {job}{cause}{logs}")
            case _ if _is_news(record, text):
                self._say(text)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        super().close()

    def _start(self, total: int) -> None:
        if total and self._bar is None:
            self._bar = tqdm(total=total, bar_format=_BAR, smoothing=0, disable=None, file=sys.stderr)
            if self._bar.disable:
                self._say(f"Running {total} jobs.")

    def _advance(self, done: int, total: int) -> None:
        now = time.monotonic()
        if self._bar is not None and not self._bar.disable:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
            if done == total:
                self._bar.close()
        elif done == total or now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            self._say(tqdm.format_meter(done, total, now - self._started, ncols=80, ascii=True, bar_format=_BAR))

    def _say(self, text: str) -> None:
        tqdm.write(text, file=sys.stderr)


def _is_news(record: logging.LogRecord, text: str) -> bool:
    if "CalledProcessError in file" in text:
        return False  # the job has given its own cause, and this is only the command that Snakemake ran
    return record.levelno >= logging.WARNING or hasattr(record, "is_answer") or text.startswith(_NEWS)
