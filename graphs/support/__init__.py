"""What every layer needs: errors, progress, files, locations and worker pools."""

from graphs.support.errors import InputError, MissingResourceError, RunError, first_line, unknown_name, validated
from graphs.support.files import atomic_path, check_format, check_output, digest, path_digest, write_text
from graphs.support.locations import cache_folder, find_user_file, mirror_folder, user_file
from graphs.support.progress import say, stage

__all__ = [
    "InputError",
    "MissingResourceError",
    "RunError",
    "atomic_path",
    "cache_folder",
    "check_format",
    "check_output",
    "digest",
    "find_user_file",
    "first_line",
    "mirror_folder",
    "path_digest",
    "say",
    "stage",
    "unknown_name",
    "user_file",
    "validated",
    "write_text",
]
