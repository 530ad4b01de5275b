"""The process that runs a job on the bulk driver: `python -m chaosrtl.tb.bulk_bench BUILD_FOLDER`."""

import sys
from pathlib import Path

from .bench import serve
from .bulk import BulkDriver

if __name__ == "__main__":
    serve(lambda job, unit: BulkDriver(unit, Path(sys.argv[1]), job.seed))
