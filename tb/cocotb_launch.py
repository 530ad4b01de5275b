"""The process that compiles and runs a job through cocotb-test: `python -m chaosrtl.tb.cocotb_launch`.

cocotb-test reads the environment, installs signal handlers and configures logging, so it gets a process of its
own. Its verdict is not used: it passes a run in which no test started. The bench's answer file is what counts.
"""

import json
import sys
from pathlib import Path

ARGUMENTS_FILE, COMPILED_FILE = "cocotb.json", "compiled"

if __name__ == "__main__":
    from cocotb_test import simulator

    arguments = json.loads(Path(ARGUMENTS_FILE).read_text())
    execute = simulator.Simulator.execute

    def compile_then_run(self: simulator.Simulator, commands: list[list[str]]) -> None:
        execute(self, commands[:-1])
        Path(COMPILED_FILE).touch()
        execute(self, commands[-1:])

    simulator.Simulator.execute = compile_then_run
    try:
        simulator.run(**arguments)
    except Exception as error:  # cocotb-test raises whatever its tools or its XML parser did
        sys.exit(f"ERROR launch: {error}")
