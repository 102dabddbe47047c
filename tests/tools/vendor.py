"""What a vendor has: an installed Weft that was moved, and the examples built against it alone."""

import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, SOURCE, Weft


@pytest.fixture(scope="session")
def kit(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Holds the installation in "moved tree", and the examples' files, by clang, in lib/weft."""
    folder = tmp_path_factory.mktemp("kit")

    def run(*words: str | Path) -> None:
        subprocess.run(words, cwd=folder, check=True, timeout=100)

    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    (folder / "first").rename(folder / "moved tree")
    for name in ("btl_socket", "coll_relay"):
        shutil.copytree(SOURCE / "examples" / name, folder / name)
        run("cmake", "-S", name, "-B", f"{name}/build", "-DCMAKE_C_COMPILER=clang",
            f"-DCMAKE_PREFIX_PATH={folder}/moved tree")
        run("cmake", "--build", f"{name}/build")
        run("cmake", "--install", f"{name}/build", "--prefix", folder)
    return folder


@pytest.fixture
def vendor(weft: Weft, kit: Path) -> Weft:
    """Runs the moved installation, with the examples on its search path."""
    weft.prefix = kit / "moved tree"
    weft.environment.update(WEFT_MCA_mca_base_component_path=str(kit / "lib" / "weft"))
    return weft
