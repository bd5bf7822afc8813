"""The Snakemake logger that shows a run of simreader. `simreader run` switches it on."""

from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        # Every start of Snakemake imports every plugin, and only this one needs the rest.
        from snakemake_logger_plugin_simreader.listener import Listener

        self.listener = Listener(has_colour=not self.common_settings.nocolor)

    def emit(self, record: LogRecord) -> None:
        self.listener.take(record)

    def close(self) -> None:
        self.listener.close()
        super().close()
