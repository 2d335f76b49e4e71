"""Finding a method by its id, which is the name of its file."""

import importlib
import importlib.metadata
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from xbench.environment import PACKAGE
from xbench.errors import ConfigError, unknown

if TYPE_CHECKING:
    from xbench.method import Method

BUILT_IN = PACKAGE / "methods"
PLUGIN_PREFIX = "xbench_plugin_"


def get_method(name: str, plugins: str | os.PathLike[str] | None = None) -> type["Method"]:
    """Return the class of a built-in method, or of the file `name`.py in the folder `plugins`.

    That folder is by default the one of the plugin that calls this, or else ./plugins.
    """
    if plugins is None:
        caller = sys._getframe(1).f_globals
        plugins = Path(caller["__file__"]).parent if caller.get("__name__", "").startswith(PLUGIN_PREFIX) else "plugins"
    method = load_method(find_method(name, Path(plugins)))
    wrapped_versions(name, method.wraps)
    return method


def wrapped_versions(name: str, wraps: dict[str, str]) -> dict[str, str]:
    """The installed version of each distribution that a method wraps."""
    versions = {}
    for distribution, install_command in wraps.items():
        try:
            versions[distribution] = importlib.metadata.version(distribution)
        except importlib.metadata.PackageNotFoundError:
            raise ConfigError(
                f"method {name} needs {distribution}, which is not installed: {install_command}"
            ) from None
    return versions


def find_method(name: str, plugins: Path) -> Path:
    built_in, plugged_in = _method_files(BUILT_IN), _method_files(plugins)
    if name in built_in and name in plugged_in:
        raise ConfigError(f"{plugged_in[name]} has the name of a built-in method: rename it")
    files = built_in | plugged_in
    if name not in files:
        raise ConfigError(unknown("method", name, files))
    return files[name].absolute()


def load_method(file: Path) -> type["Method"]:
    from xbench.method import Method  # imports scikit-learn, which Snakemake's own process can do without

    module = importlib.import_module(f"xbench.methods.{file.stem}") if file.parent == BUILT_IN else _load_plugin(file)
    defined = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Method) and value.__module__ == module.__name__
    }
    leaves = list(defined - {base for method in defined for base in method.__mro__[1:]})
    if len(leaves) != 1:
        raise ConfigError(f"{file} must define one class that derives from xbench.Method, but it has {len(leaves)}")
    return leaves[0]


def _method_files(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in folder.glob("*.py") if not file.name.startswith(("_", "."))}


def _load_plugin(file: Path) -> ModuleType:
    name = PLUGIN_PREFIX + file.stem
    if getattr(sys.modules.get(name), "__file__", None) == str(file):
        return sys.modules[name]
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # so that it can import the modules beside it
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    # Python trusts cached bytecode if the source's size and second are the same, so a quick edit could be missed.
    previous, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    finally:
        sys.dont_write_bytecode = previous
    return module
