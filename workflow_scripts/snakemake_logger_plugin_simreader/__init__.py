"""Join simreader to Snakemake, which finds this package as a logger plugin by its name.

`simreader run` starts `__main__.py`, which switches the logger on. `listener.py` passes what the
logger receives to the live display, and `internals.py` and `slurm.py` hold all that goes beyond
Snakemake's documented interface.
"""

from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    """The handler takes the place of Snakemake's own output on the screen."""

    writes_to_stream = True
    writes_to_file = False
    has_filter = True
    has_formatter = True
    needs_rulegraph = False

    def __post_init__(self) -> None:
        # Every start of Snakemake imports every plugin, and only a run with the view needs this.
        from snakemake_logger_plugin_simreader.listener import Listener

        self.listener = Listener(has_colour=not self.common_settings.nocolor)

    def emit(self, record: LogRecord) -> None:
        """Pass on one of Snakemake's records."""
        self.listener.take(record)

    def close(self) -> None:
        """End the display with the run's last lines."""
        self.listener.close()
        super().close()
