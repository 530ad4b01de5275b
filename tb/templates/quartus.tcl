# Run with: quartus_sh -t quartus.tcl
# Then read the reports with: chaosrtl parse quartus
load_package flow
load_package device
cd [file dirname [file normalize [info script]]]

project_new {{ top }} -overwrite
set_global_assignment -name FAMILY [lindex [get_part_info -family {{ parts.quartus | tcl }}] 0]
set_global_assignment -name DEVICE {{ parts.quartus | tcl }}
set_global_assignment -name TOP_LEVEL_ENTITY {{ top }}
set_global_assignment -name PROJECT_OUTPUT_DIRECTORY quartus
set_global_assignment -name SDC_FILE clock.sdc
{% for file in bundle.sources %}
set_global_assignment -name {{ "SYSTEMVERILOG_FILE" if file.endswith(".sv") else "VERILOG_FILE" }} {{ file | tcl }}
{% endfor %}
{% for folder in bundle.include_dirs %}
set_global_assignment -name SEARCH_PATH {{ folder | tcl }}
{% endfor %}
{% for define in bundle.defines %}
set_global_assignment -name VERILOG_MACRO {{ define | tcl }}
{% endfor %}

# Virtual, so that the core's ports need no pins.
{% for name, bits in (drives | items | list) + (reads | items | list) if name != unit.clock %}
set_instance_assignment -name VIRTUAL_PIN ON -to {{ (name + "[*]" if bits > 1 else name) | tcl }}
{% endfor %}

execute_flow -compile
execute_module -tool pow
project_close
