"""Where posts come from: file formats and live feeds."""
