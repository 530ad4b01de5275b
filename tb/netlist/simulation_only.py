"""Remove the system tasks that a vendor's synthesis ignores and Yosys refuses, such as an `$error` on a clock edge."""

import re
from dataclasses import replace

from ..bundle import Bundle

_TASKS = rb"\$(?:error|warning|info|fatal|finish|stop|f?display|f?write|f?strobe|f?monitor|fflush|fclose|dump\w+)\b"
_TEXT = rb'"(?:\\.|[^"\\\n])*+"|[^"();]'
_ARGUMENTS = rb"\((?:%s)*+\)" % _TEXT
for _ in range(4):  # levels of nested brackets
    _ARGUMENTS = rb"\((?:%s|%s)*+\)" % (_TEXT, _ARGUMENTS)
_CALL = re.compile(rb"%s\s*(?:%s)?\s*;" % (_TASKS, _ARGUMENTS))


def without_system_tasks(design: Bundle) -> Bundle:
    """Put an empty block in place of each call, on as many lines, so that messages still name the right ones."""

    def emptied(call: re.Match[bytes]) -> bytes:
        return b"begin end" + b"".join(re.findall(rb"\\?\r?\n", call[0]))

    hdl = {name: _CALL.sub(emptied, design.files[name]) for name in (*design.sources, *design.headers)}
    return replace(design, files=design.files | hdl)
