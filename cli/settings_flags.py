"""The flags that the settings table generates."""

import argparse

from rehue.settings import TABLE, Settings


def add_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    for setting in TABLE:
        flag = f"--{setting.id}"
        help_text = (
            f"{setting.help} Default: {setting.default}."
            if setting.default not in ("", False)
            else setting.help
        )
        if setting.kind == "switch":
            group.add_argument(flag, action="store_true", help=help_text)
        elif setting.kind == "number":
            low, high = setting.range
            group.add_argument(
                flag, type=float, default=setting.default, metavar=f"{low:g}..{high:g}", help=help_text
            )
        else:
            metavar = {"file": "FILE", "text": "NAME"}.get(setting.kind)
            group.add_argument(
                flag,
                choices=setting.choices or None,
                default=setting.default,
                metavar=metavar,
                help=help_text,
            )


def read_settings(arguments: argparse.Namespace) -> Settings:
    return Settings(**{setting.id: getattr(arguments, setting.id) for setting in TABLE})
