"""Installing and removing the effect."""

from collections.abc import Iterator
from pathlib import Path

from rehue.errors import UsageError
from rehue.install import bundle, doctor


def install(folder: Path | None) -> Iterator[str]:
    """Yield a line for each step. The test render also converts the model and compiles the kernels."""
    from rehue.model.encoder import find_weights

    folder = folder or bundle.standard_folder()
    bundle.check_writable(folder)
    installed = bundle.write(folder, find_weights())
    yield f"wrote {installed}; rendering a test frame, which can take a minute the first time"
    doctor.check_render(installed)
    yield from doctor.advice(folder)
    for other in bundle.installed():
        if not other.samefile(installed):
            yield f"hosts may load {other} instead; remove it with rehue uninstall --dir"
    yield "restart your editor and add Colorize, from the group rehue, to a clip"


def uninstall(folder: Path | None) -> Iterator[str]:
    bundles = bundle.installed(folder)
    if not bundles:
        raise UsageError(
            f"the effect is not in {folder or 'any folder that hosts read'}; give --dir its folder"
        )
    for each in bundles:
        bundle.remove(each)
        yield f"removed {each}"
