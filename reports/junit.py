"""Records as JUnit XML, which CI servers show as tests."""

import re
from xml.etree import ElementTree

from .records import Record

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def junit_xml(records: list[Record]) -> str:
    statuses = [record.status for record in records]
    counts = {"tests": len(records), "failures": statuses.count("failed"), "errors": statuses.count("error")}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", {"name": "chaosrtl"} | {k: str(n) for k, n in counts.items()})
    for record in records:
        name = f"{record.title} ({record.tool})" if record.tool else record.title
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"chaosrtl.{record.command}", name=name, time=f"{record.seconds or 0:.3f}"
        )
        if record.status != "passed":
            tag = "failure" if record.status == "failed" else "error"
            ElementTree.SubElement(case, tag, message=record.message).text = "\n".join([record.message, *record.notes])
    return _NOT_XML.sub("?", ElementTree.tostring(root, encoding="unicode", xml_declaration=False)) + "\n"
