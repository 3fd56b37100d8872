"""Files of the Hugging Face hub: from its cache when they are there, with no network."""

import sys

PROBE_SECONDS = 5


def from_hub(model: str, names: tuple[str, ...], revision: str | None = None) -> str:
    """The path of the first of these files that the model has. A terminal is shown the download's progress."""
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: object, **options: object) -> None:
            options.pop("name", None)
            super().__init__(*args, **options | {"disable": not sys.stderr.isatty(), "leave": False})  # type: ignore[call-overload]

    for name in names:
        if isinstance(cached := hub.try_to_load_from_cache(model, name, revision=revision), str):
            return cached
    for name in names:
        try:
            # The download retries an unreachable hub for a long time; this one request fails at once.
            hub.get_hf_file_metadata(hub.hf_hub_url(model, name, revision=revision), timeout=PROBE_SECONDS)
        except EntryNotFoundError:
            continue
        return hub.hf_hub_download(model, name, revision=revision, tqdm_class=Progress)
    raise FileNotFoundError(f"the hub has no {names[0]} for it")
