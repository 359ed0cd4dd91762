"""Everything that touches pixels or PDFium. Only subprocesses import it."""
