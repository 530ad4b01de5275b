{% from "formal_ports.v" import active, data, harness %}
// All that a bench can see of the design: data only while valid, and ready only while an input is offered.
{{ harness("chaosrtl_observed", top, unit, drives, reads, "input wire [%d:0] fv_mutant, output wire [%d:0] fv_seen" % (selector_bits - 1, seen_bits - 1), more=".%s(fv_mutant), " % selector) }}
  wire fv_valid = fv_live && {{ active(unit.output.valid) }};
  assign fv_seen = {
{% for channel in unit.inputs %}
      fv_live && {{ active(channel.valid) }} && {{ active(channel.ready) }},
{% endfor %}
      fv_valid, {{ data(unit.output) }} & { {{- unit.output.ports | sum("bits") }}{fv_valid}}};
endmodule
