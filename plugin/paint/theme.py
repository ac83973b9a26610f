"""A dark surround with no tint, since any color beside a picture shifts how its own are judged."""

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

SURROUND, PANEL, BUTTON = QColor("#1c1c1c"), QColor("#2b2b2b"), QColor("#3a3a3a")
DIM, TEXT = QColor("#777777"), QColor("#dddddd")
KEY, WEAK = QColor("#e0b040"), QColor("#e05040")


def apply(application: QApplication) -> None:
    application.setStyle("Fusion")
    palette, roles = QPalette(BUTTON, PANEL), QPalette.ColorRole
    for role in roles.WindowText, roles.Text, roles.ButtonText, roles.HighlightedText, roles.ToolTipText:
        palette.setColor(role, TEXT)
        palette.setColor(QPalette.ColorGroup.Disabled, role, DIM)
    for role in roles.Base, roles.ToolTipBase:
        palette.setColor(role, SURROUND)
    for role in roles.Highlight, roles.Accent, roles.PlaceholderText:
        palette.setColor(role, DIM)
    application.setPalette(palette)
    application.setStyleSheet(
        f"QToolButton {{ padding: 4px 6px }} QToolButton:checked {{ background: {DIM.name()}; color: white;"
        " border: none; border-radius: 3px }"
        f"QCheckBox::indicator:unchecked {{ border: 1px solid {DIM.name()}; background: {SURROUND.name()} }}"
    )
