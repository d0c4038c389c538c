"""Everything that touches files: text, tables and the one model format."""
