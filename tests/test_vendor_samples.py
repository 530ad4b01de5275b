"""Small reports in the vendors' layouts, written for these tests, and what each of them must give."""

import pytest

from chaosrtl.reports.vendor import FIGURES, parse


def box(rows, bar="|", header=True):
    widths = [max(len(str(row[column])) for row in rows) + 2 for column in range(len(rows[0]))]
    rule = "+" + "+".join("-" * width for width in widths) + "+\n"
    lines = [
        bar + bar.join(f" {cell}".ljust(width) for cell, width in zip(row, widths, strict=True)) + bar + "\n"
        for row in rows
    ]
    return rule + (lines.pop(0) + rule if header else "") + "".join(lines) + rule


def vivado(command, title, body, design="osc", device="xcku040-ffva1156-2-e", state="Routed"):
    fields = {"Tool Version": "Vivado v.2022.1 (lin64) Build 1", "Command": command, "Design": design, "Device": device}
    fields |= {"Design State": state} if state else {}
    header = "".join(f"| {label:<12} : {value}\n" for label, value in fields.items())
    return f"Copyright line\n{'-' * 60}\n{header}{'-' * 60}\n\n{title}\n\n{body}\n\n"


def numbered(sections):
    titles = [f"{number}. {title}" for number, title in enumerate(sections, 1)]
    body = "".join(f"{title}\n------\n\n{text}\n\n" for title, text in zip(titles, sections.values(), strict=True))
    return "Table of Contents\n-----------------\n" + "\n".join(titles) + "\n\n" + body


def utilization(luts=4120, star="", state="Fully Placed", command="report_utilization", **header):
    head = ("Site Type", "Used", "Fixed", "Available")
    sections = {
        "CLB Logic": box([head, (f"CLB LUTs{star}", luts, 0, 242400), ("CLB Registers", 3310, 0, 484800)]),
        "BLOCKRAM": box([head, ("Block RAM Tile", 7.5, 0, 600)]),
        "ARITHMETIC": box([head, ("DSPs", 0, 0, 1920)]),
        "Black Boxes": box([("Ref Name", "Used")]),
    }
    return vivado(command, "Utilization Design Information", numbered(sections), state=state, **header)


def hierarchy():
    rows = [
        ("Instance", "Module", "Total LUTs", "FFs", "RAMB36", "RAMB18", "DSP48 Blocks"),
        ("osc", "(top)", "4120(1.70%)", 3310, 6, 3, 12),
        ("  mac", "mac", "2000(0.83%)", 1000, 0, 0, 12),
    ]
    sections = {"Utilization by Hierarchy": box(rows)}
    return vivado("report_utilization -hierarchical", "Utilization Design Information", numbered(sections))


def power():
    rows = [("Total On-Chip Power (W)", "1.250 (Junction temp exceeded!)"), ("Dynamic (W)", "0.750")]
    sections = {
        "Summary": box([*rows, ("Device Static (W)", "0.500**")], header=False),
        "On-Chip Components": box([("On-Chip", "Power (W)", "Used"), ("DSPs", "<0.001", 1)]),
    }
    return vivado("report_power", "Power Report", numbered(sections), state="routed")


def aligned(title, rows):
    rows = [rows[0], ["-" * len(header) for header in rows[0]], *rows[1:]]
    left = "Clock" in rows[0][0]
    text = "".join(
        (row[0].ljust(20) if left else row[0].rjust(11)) + "".join(cell.rjust(16) for cell in row[1:]) + "\n"
        for row in rows
    )
    return f"{'-' * 40}\n| {title}\n| -----\n{'-' * 40}\n\n{text}\n\n"


def timing(wns="-0.250", whs="0.031", wpws="1.500", verdict="Timing constraints are not met.", net="routed", **header):
    clocks = [("Clock", "Period(ns)"), ("board", "8.000"), ("  core", "4.000")]
    intra = [("Clock", "WNS(ns)", "WHS(ns)", "WPWS(ns)"), ("board", "", "", "2.000"), ("  core", wns, whs, wpws)]
    body = (
        aligned("Design Timing Summary", [("WNS(ns)", "WHS(ns)", "WPWS(ns)"), (wns, whs, wpws)])
        + f"{verdict}\n\n"
        + aligned("Clock Summary", clocks)
        + aligned("Intra Clock Table", intra)
        + aligned("Inter Clock Table", [("From Clock", "WNS(ns)"), ("board", "9.000")])
        + f"    net (fo=3, {net})   0.412   1.100   mac/sum[3]\n      slack   {wns}\n"
    )
    return vivado("report_timing_summary", "Timing Summary Report", body, **header)


def vivado_log(*lines):
    return "\n".join(["", "****** Vivado v2022.1 (64-bit)", *lines, "INFO: [Common 17-206] Exiting Vivado at noon\n"])


def synth_log(design="osc", mode=""):
    cells = [("LUT2", 40), ("LUT6", 4400), ("FDRE", 3300), ("FDCE", 21), ("DSP_ALU", 2), ("DSP_ALU_1", 1)]
    cells += [("DSP_OUTPUT", 3), ("RAMB18E2", 3), ("RAMB36E2_1", 2)]
    return vivado_log(
        f"Command: synth_design -top {design} -part xcku040-ffva1156-2-e {mode}",
        "Report Cell Usage: ",
        box([("", "Cell", "Count"), *((number, *cell) for number, cell in enumerate(cells, 1))]),
        "synth_design completed successfully",
    )


def impl_log(end="route_design completed successfully"):
    return vivado_log(
        "Command: link_design -top osc -part xcku040-ffva1156-2-e",
        "Command: place_design",
        "INFO: [Place 30-746] Post Placement Timing Summary WNS=0.120. For accurate figures run report_timing.",
        "place_design completed successfully",
        "Command: route_design",
        "INFO: [Route 35-416] Intermediate Timing Summary | WNS=-0.900 | TNS=-9.000 | WHS=N/A    | THS=N/A    |",
        "INFO: [Route 35-57] Estimated Timing Summary | WNS=-0.262 | TNS=-1.000 | WHS=0.030  | THS=0.000  |",
        end,
    )


def quartus(module, panels, subject=" for osc"):
    text = f"{module} report{subject}\nMon Jan  5 10:00:00 2026\nQuartus II Version 13.0.1 Build 2 Web Edition\n\n"
    titles = [*panels, f"{module} Messages", f"{module} Suppressed Messages"]
    text += "-----\n; Table of Contents ;\n-----\n" + "".join(f"{n:3}. {title}\n" for n, title in enumerate(titles, 1))
    for title, rows in panels.items():
        if rows:
            table = box(rows, ";", header=len(rows[0]) > 2)
            text += f"\n\n+{'-' * 40}+\n; {title:<38} ;\n{table}"
        else:
            text += f"\n\n-----\n; {title} ;\n-----\nNo paths to report.\n"
    closing = f"Info: Quartus II 64-Bit {module} was successful. 0 errors, 0 warnings"
    return f"{text}\n\n+-----+\n; {module} Messages ;\n+-----+\n{closing}\n"


def fit_rows(module="Fitter", status="Successful", elements="5,210 / 149,760 ( 3 % )", revision="osc"):
    return [
        (f"{module} Status", f"{status} - Mon Jan  5 10:00:00 2026"),
        ("Quartus II 64-Bit Version", "13.0.1 Build 2 Web Edition"),
        ("Revision Name", revision),
        ("Top-level Entity Name", "osc_top"),
        ("Family", "Cyclone IV GX"),
        ("Device", "EP4CGX150DF31C7"),
        ("Total logic elements", elements),
        ("    Dedicated logic registers", "2,100 / 149,760 ( 1 % )"),
        ("Total registers", "2164"),
        ("Total memory bits", "4,096 / 6,635,520 ( < 1 % )"),
        ("Embedded Multiplier 9-bit elements", "48 / 720 ( 7 % )"),
        ("Total PLLs", "0 / 8 ( 0 % )"),
    ]


def summary(rows):
    return "".join(f"{label} : {value}\n" for label, value in rows)


def sta(period="10.000", worst="-0.420"):
    fmax, slack = ("Fmax", "Restricted Fmax", "Clock Name"), ("Clock", "Slack", "End Point TNS")
    panels = {
        "TimeQuest Timing Analyzer Summary": [("Revision Name", "osc"), ("Device Name", "EP4CGX150DF31C7")],
        "Clocks": [("Clock Name", "Type", "Period"), ("pll|clk[0]", "Base", period)],
        "Slow 1100mV 85C Model Fmax Summary": [fmax, ("400.0 MHz", "250.0 MHz", "pll|clk[0]")],
        "Slow 1100mV 85C Model Setup Summary": [slack, ("pll|clk[0]", "7.500", "0.000")],
        "Slow 1100mV 85C Model Recovery Summary": [],
        "Slow 1100mV -40C Model Fmax Summary": [fmax, ("195.97 MHz", "95.97 MHz", "pll|clk[0]")],
        "Slow 1100mV -40C Model Setup Summary": [slack, ("pll|clk[0]", worst, "0.000")],
        "Fast 1100mV -40C Model Hold Summary": [slack, ("pll|clk[0]", "0.150", "0.000")],
    }
    return quartus("TimeQuest Timing Analyzer", panels)


def sta_summary(*blocks):
    rule = "-" * 60
    return f"{rule}\nTiming Analyzer Summary\n{rule}\n\n" + "".join(f"{block}\n\n" for block in blocks) + f"{rule}\n"


def compile_log():
    corners = [("2.000", "0.400"), ("-0.420", "0.380"), ("5.000", "0.150")]
    lines = [
        "Info: Running Quartus II 64-Bit TimeQuest Timing Analyzer",
        "    Info: Version 13.0.1 Build 2 Web Edition",
        "Info: Command: quartus_sta osc -c osc",
        *(
            f"Info (332146): Worst-case {check} slack is {slack}\n    Info (332119):    {slack}   0.000 clk"
            for corner in corners
            for check, slack in zip(("setup", "hold"), corner, strict=True)
        ),
        "Info: Quartus II 64-Bit TimeQuest Timing Analyzer was successful. 0 errors, 1 warning\n",
    ]
    return "\n".join(lines)


FIT = {"logic_elements": 5210, "registers": 2164, "memory_bits": 4096, "multipliers_9bit": 48}
SLACKS = {"wns_ns": -0.42, "whs_ns": 0.15, "timing_met": False}
SAMPLES = {
    "utilization": (utilization(), {"luts": 4120, "registers": 3310, "bram_tiles": 7.5, "dsps": 0}),
    "hierarchy": (hierarchy(), {"luts": 4120, "registers": 3310, "bram_tiles": 7.5, "dsps": 12}),
    "power": (power(), {"total_power_w": 1.25, "dynamic_power_w": 0.75, "static_power_w": 0.5}),
    "timing": (timing(), {"wns_ns": -0.25, "whs_ns": 0.031, "timing_met": False, "fmax_mhz": 235.29}),
    "synth log": (synth_log(), {"luts": 4440, "registers": 3321, "bram_tiles": 3.5, "dsps": 3}),
    "impl log": (impl_log(), {"wns_ns": -0.262, "whs_ns": 0.03, "timing_met": False}),
    "fit report": (quartus("Fitter", {"Fitter Summary": fit_rows()}), FIT),
    "fit summary": (summary(fit_rows()), FIT),
    "pro synthesis": (
        quartus(
            "Synthesis",
            {
                "Synthesis Summary": [
                    ("Synthesis Status", "Successful - noon"),
                    ("Logic utilization estimate (in ALMs)", "1,200 / 46,800 ( 3 % )"),
                    ("Total dedicated logic registers", "900"),
                    ("Estimated DSP Blocks Post-Merging", "6"),
                ]
            },
            subject="",
        ),
        {"alms": 1200, "registers": 900, "dsps": 6},
    ),
    "power summary": (
        summary(
            [
                ("PowerPlay Power Analyzer Status", "Successful - noon"),
                ("Total Thermal Power Dissipation", "1,204.51 mW"),
                ("Core Dynamic Thermal Power Dissipation", "900.10 mW"),
                ("Core Static Thermal Power Dissipation", "120.03 mW"),
            ]
        ),
        {"total_power_w": 1.20451, "dynamic_power_w": 0.9001, "static_power_w": 0.12003},
    ),
    "sta report": (sta(), SLACKS | {"fmax_mhz": 95.97}),
    "sta summary": (
        sta_summary(
            "Type  : Slow Model Setup 'a|b'\nSlack : 3.000\nTNS   : 0.000",
            "Type  : Slow Model Recovery 'a|b'\nSlack : -2.000\nTNS   : -2.000",
            "Type  : Fast Model Setup 'a|b'\nSlack : -0.420\nTNS   : -0.420",
            "Type  : Fast Model Hold 'a|b'\nSlack : 0.150\nTNS   : 0.000",
        ),
        SLACKS,
    ),
    "classic summary": (
        sta_summary(
            "Type        : Worst-case tsu\nSlack       : N/A\nActual Time : 4.100 ns",
            "Type        : Clock Setup: 'clk'\nSlack       : N/A\nActual Time : 125.00 MHz ( period = 8.000 ns )",
            "Type        : Total number of failed paths\nSlack       :\nActual Time :",
        ),
        {"fmax_mhz": 125.0, "timing_met": False},
    ),
    "compile log": (compile_log(), SLACKS),
}


def figures(record):
    return {key: record[key] for key in FIGURES if record[key] is not None}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode() + b"\xb0C\n"],
    ids=["plain", "windows", "latin-1"],
)
def test_a_sample_gives_its_figures_and_no_others(tmp_path, name, saved):
    text, expected = SAMPLES[name]
    path = tmp_path / "any name"
    path.write_bytes(saved(text))
    assert figures(parse(path).summary()) == expected
