"""Language models as simulated monolingual, bilingual and second-language readers."""

__version__ = "0.1.0"
