"""Regenerate the `*_pb2` modules. `make proto` uses protoc 3.21, whose output suits protobuf 4 on."""

import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"


def generate(schema: Path) -> None:
    # Protobuf's registry goes by file name too, so ours are filed under a folder that no other tool uses.
    filed_as, module = f"recaffe/{schema.name}", f"{schema.stem}_pb2"
    package = ".".join(schema.parent.relative_to(SOURCE).parts)
    with tempfile.TemporaryDirectory() as folder:
        options = [f"-Irecaffe={schema.parent}", f"--python_out={folder}", f"--pyi_out={folder}"]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, filed_as], check=True)
        for generated in Path(folder, "recaffe").iterdir():
            # Pickle finds a message's class by this name.
            text = generated.read_text().replace(f"'recaffe.{module}'", f"'{package}.{module}'")
            schema.with_name(generated.name).write_text(text)


if __name__ == "__main__":
    for path in SOURCE.rglob("*.proto"):
        generate(path)
