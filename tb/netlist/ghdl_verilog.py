"""Repair the Verilog that GHDL 2.0 writes. Its netlist is right, but several kinds of cell are spelt wrongly.

Each pattern matches only the faulty spelling, so the output of a later GHDL passes through unchanged.
"""

import re
from collections.abc import Iterable

_OPERAND = r"([\w']+)"
_RESPELT = (
    # Signed operations are written as unsigned ones.
    (rf"= \$signed\({_OPERAND}\) >> ", r"= $signed(\1) >>> "),
    (rf"= {_OPERAND} ([/%]) {_OPERAND}; // (sdiv|srem)", r"= $signed(\1) \2 $signed(\3);"),
    (
        rf"= {_OPERAND} % {_OPERAND}; // smod",
        r"= $signed(\1) % $signed(\2) + "
        r"($signed(\1) % $signed(\2) != 0 && $signed(\1 ^ \2) < 0 ? $signed(\2) : 1'sb0);",
    ),
    # Some cells are left in VHDL.
    (r"^  (\w+) <= std_logic_vector\(abs (.*)\);", r"  assign \1 = \2 < 0 ? -\2 : \2;"),
    (r"^  (\w+) <= (\S+) when (.*) else (\S+);", r"  assign \1 = \3 ? \2 : \4;"),
    # A null vector, as for a port that a generic turns off, is declared as one bit.
    (r"^(  localparam \w+) = 0'b;", r"\1 = 1'b0;"),
    # A signal with an initial value gets it twice: once as the register that it is, and once as a wire.
    (r"(; // \(isignal\))\n  initial\n.*", r"\1"),
)
_SELECTION = re.compile(r"(^      \d+'b[01]+: (\w+) <= .*\n)(    endcase)", re.MULTILINE)
_CONTENTS = re.compile(r"^  initial begin\n(?:    (\w+)\[\d+\] = \d+'b\w+;\n)++    end\n", re.MULTILINE)
_OTHERS = re.compile(r" select (\w+) <=\n(?:.*,\n)*    (.*) when others;")
_DECLARED = re.compile(
    r"^(?:module|  [ (]?(?:input|output|inout|wire|reg|localparam)) +(?:\[\S+\] )?(\w+)", re.MULTILINE
)
# A word that is not a number's digits, a file's name, or the keyword that starts a declaration.
_WORD = re.compile(r"""(^  [ (]?(?:input|output|inout|wire|reg) +(?=[\[\w]))|(?<![\w'$"])([A-Za-z]\w*)""", re.M)


def repaired(verilog: str, vhdl: str, spellings: Iterable[str]) -> str:
    """`vhdl` is the same netlist in that language. Names take the letter case that they have in `spellings`."""
    text = re.sub(r"^  /\* .* \*/\n", "", verilog, flags=re.MULTILINE)
    text = _with_sized_literals(_with_defaults(text, vhdl))
    for pattern, replacement in _RESPELT:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return _with_escaped_names(text, spellings)


def with_memory_images(verilog: str, stem: str) -> tuple[str, dict[str, bytes]]:
    """Move the contents of memories into images. Yosys takes minutes over a statement for each word."""
    images: dict[str, bytes] = {}

    def loaded(block: re.Match[str]) -> str:
        words = re.findall(r"'b(\w+);", block[0])[::-1]  # GHDL starts at the highest address
        name = f"{stem}_{len(images)}_mem"
        images[name] = "".join(f"{word}\n" for word in words).encode()
        return f'  initial $readmemb("{name}", {block[1]}, 0, {len(words) - 1});\n'

    return _CONTENTS.sub(loaded, verilog), images


def _with_defaults(verilog: str, vhdl: str) -> str:
    """A selection loses its `when others`, and so becomes a latch. The VHDL netlist still has it."""
    others = dict(_OTHERS.findall(vhdl))

    def completed(selection: re.Match[str]) -> str:
        last_choice, target, end = selection.groups()
        if target not in others:
            return selection[0]
        value = re.sub(r"^wrap_", "", others[target]) if others[target] not in verilog else others[target]
        value = re.sub(r"^\((\d+) downto 0 => '(.)'\)$", lambda m: f'"{m[2] * (int(m[1]) + 1)}"', value)
        value = value.replace("'", '"')
        return f"{last_choice}      default: {target} <= {value};\n{end}"

    return _SELECTION.sub(completed, verilog)


def _with_sized_literals(verilog: str) -> str:
    """A constant of over 32 bits is in quotes, which makes it a string."""
    return re.sub(r'"([01XZ]+)"', lambda match: f"{len(match[1])}'b{match[1]}", verilog)


def _with_escaped_names(verilog: str, spellings: Iterable[str]) -> str:
    """VHDL ignores letter case, and allows names such as `reg` and `input` that are keywords of Verilog."""
    spelt = {name.lower(): name for name in (*_DECLARED.findall(verilog), *spellings)}

    def escaped(word: re.Match[str]) -> str:
        return f"\\{spelt[word[2].lower()]} " if word[2] and word[2].lower() in spelt else word[0]

    return _WORD.sub(escaped, re.sub(r" *//.*", "", verilog))
