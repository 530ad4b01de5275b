{% from "formal_ports.v" import active, data, harness %}
{% set source, sink = unit.inputs[0], unit.output %}
// fv_bad rises if the rule "{{ rule }}" is broken while the sender keeps to the protocol.
{{ harness("chaosrtl_rules", top, unit, drives, reads, "output wire fv_bad", fixed) }}
  wire fv_offered = {{ active(source.valid) }}, fv_accepted = fv_offered && {{ active(source.ready) }};
  wire fv_valid = {{ active(sink.valid) }}, fv_ready = {{ active(sink.ready) }};
  wire fv_taken = fv_valid && fv_ready;

  reg fv_in_waiting = 0, fv_out_waiting = 0, fv_broken = 0;
  reg [{{ source.ports | sum("bits") - 1 }}:0] fv_last_in = 0;
  reg [{{ sink.ports | sum("bits") - 1 }}:0] fv_last_out = 0;
  reg [{{ most.bit_length() }}:0] fv_inside = 0;
  reg [{{ within.bit_length() }}:0] fv_silence = 0;
  reg [{{ accepts_within.bit_length() }}:0] fv_refusals = 0;
  reg [{{ unit.reset_cycles.bit_length() }}:0] fv_in_reset = 0;
  reg [{{ unit.pacing.spacing.bit_length() }}:0] fv_pause = 0;

  wire fv_out_of_limits = 1'b0{{ limits }};
  wire fv_illegal = fv_out_of_limits || (fv_live ? (fv_in_waiting && (!fv_offered || fv_last_in != {{ data(source) }}))
      || (fv_offered && fv_pause != 0) : fv_offered);

  always @(posedge fv_clock) begin
    fv_broken <= fv_broken || fv_illegal;
    fv_last_in <= {{ data(source) }};
    fv_last_out <= {{ data(sink) }};
    fv_in_waiting <= fv_live && fv_offered && !fv_accepted;
    fv_out_waiting <= fv_live && fv_valid && !fv_ready;
    fv_inside <= fv_live && (fv_inside != 0 || fv_accepted) ? fv_inside + fv_accepted - fv_taken : 0;
    fv_silence <= fv_live && fv_inside != 0 && !fv_valid ? fv_silence + fv_ready : 0;
    fv_refusals <= fv_live && fv_offered && fv_ready && !fv_accepted && !fv_taken ? fv_refusals + 1 : 0;
    fv_in_reset <= fv_live ? 0 : fv_in_reset + (fv_in_reset < {{ unit.reset_cycles }});
    fv_pause <= fv_accepted ? {{ unit.pacing.spacing - 1 }} : fv_pause - (fv_pause != 0);
  end

  assign fv_bad = !fv_broken && !fv_illegal && (
{% if rule == "quiet in reset" %}
      !fv_live && fv_in_reset == {{ unit.reset_cycles }} && fv_valid
{% elif rule == "held while stalled" %}
      fv_live && fv_out_waiting && (!fv_valid || fv_last_out != {{ data(sink) }})
{% elif rule == "inputs accepted" %}
      fv_live && fv_refusals > {{ accepts_within }}
{% elif rule == "nothing repeated" %}
      // A combinational stage shows an input that it has not yet accepted, but may not part with it before that.
      fv_live && fv_valid && fv_inside == 0 && !(fv_ready ? fv_accepted : fv_offered)
{% else %}
      fv_live && (fv_silence > {{ within }} || fv_inside > {{ most }})
{% endif %}
  );
endmodule
