"""`report.html`: one file that needs no network and runs no script."""

from sinks.report.page import REPORT_NAME, report_html, write_report
from sinks.report.scope import Scope

__all__ = ["REPORT_NAME", "Scope", "report_html", "write_report"]
