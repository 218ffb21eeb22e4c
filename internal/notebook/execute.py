"""A configuration file for nbconvert that runs a notebook in the working folder.

When a cell fails it writes failure.json beside itself, since nbconvert does not say which cell it was.
"""

import json
import os
import re
import signal
import sys
from typing import Any

from nbconvert.preprocessors import ExecutePreprocessor


class Execute(ExecutePreprocessor):
    def preprocess(self, nb: Any, resources: Any = None, km: Any = None) -> Any:
        resources["metadata"]["path"] = os.getcwd()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self.stop)
        try:
            return super().preprocess(nb, resources, km)
        except Exception as error:
            self.fail(-1, f"{type(error).__name__}: {error}")

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> Any:
        try:
            return super().preprocess_cell(cell, resources, index)
        except Exception as error:
            for output in cell.get("outputs", []):
                if output.output_type == "stream":
                    sys.stderr.write(output.text)
                elif output.output_type == "error":
                    print(re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(output.traceback)), file=sys.stderr)
                    self.fail(index, f"{output.ename}: {output.evalue}")
            self.fail(index, str(error))

    def fail(self, index: int, cause: str) -> None:
        with open(os.path.join(os.path.dirname(__file__), "failure.json"), "w") as file:
            json.dump({"cell": index, "cause": cause}, file)
        sys.exit(1)

    def stop(self, number: int, _frame: Any) -> None:
        # The kernel has a process group of its own, which a signal to ours does not reach.
        process = getattr(self.km, "provisioner", None) or getattr(self.km, "kernel", None)
        try:
            if process and process.pid:
                os.killpg(process.pid, signal.SIGKILL)
        finally:
            os._exit(128 + number)


config = get_config()  # type: ignore[name-defined]  # noqa: F821
config.Exporter.preprocessors = [Execute]
config.Execute.timeout = None
config.Execute.record_timing = False
