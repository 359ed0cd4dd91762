from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from accounts.management.base import GatewayCommand
from gateway import backup


class Command(BaseCommand):
    help = "Load a backup, keys included, into a database that has no tables yet. It overwrites nothing."
    requires_system_checks = []
    suppressed_base_arguments = GatewayCommand.suppressed_base_arguments

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        backup.restore(file)
        return f"Restored {file}. Start the gateway: tokens and passwords work as before."
