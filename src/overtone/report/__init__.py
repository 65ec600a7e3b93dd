"""The self-contained HTML report, and its tables as CSV and Markdown."""
