"""How results show themselves in a notebook."""

from ramanscout.report.scan_report import scan_summary
from ramanscout.scan.result import ScanResult


def scan_card(scan: ScanResult) -> str:
    """The headline figures, area fractions and maps, without the cost of a whole report."""
    return scan_summary(scan)._repr_html_()
