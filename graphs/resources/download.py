"""Fetch a pinned file: from the mirror, the cache or the network, always checked."""

from pathlib import Path

from graphs.support import MissingResourceError, cache_folder, mirror_folder, path_digest, say

__all__ = ["fetch"]

_TIMEOUT_SECONDS = 20


def fetch(url: str, sha256: str, *, folder: str = "downloads", offline: bool = False) -> Path:
    """Return the local copy of `url`. A download goes to `folder` in the cache."""
    name = url.rsplit("/", 1)[-1]
    mirror = mirror_folder()
    if mirror and (mirror / name).is_file():
        if not sha256.startswith(path_digest(mirror / name)):
            raise MissingResourceError(f"{mirror / name} has the wrong checksum. Replace it with {url}.")
        return mirror / name
    target = cache_folder() / folder / name
    if target.is_file():
        if sha256.startswith(path_digest(target)):
            return target
        say(f"The cached {name} is damaged and has to be downloaded again.")
    remedy = f"download {url} elsewhere and point TUNER_MIRROR at its folder"
    if offline:
        raise MissingResourceError(f"{name} is not on this machine. Run without --offline, or {remedy}.")

    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)
    say(f"Downloading {url}")
    try:
        pooch.retrieve(url, f"sha256:{sha256}", fname=name, path=target.parent, downloader=downloader)
    except requests.RequestException as error:
        raise MissingResourceError(
            f"{name} could not be downloaded ({type(error).__name__}). Check the connection, or {remedy}."
        ) from error
    except ValueError as error:
        raise MissingResourceError(f"{name} arrived with the wrong checksum. Try again, or {remedy}.") from error
    return target
