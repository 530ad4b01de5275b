{% macro active(pin, absent) %}{{ absent if not pin else "%s === 1'b%d" % (pin.name | id, pin.level(True)) }}{% endmacro %}
{% set pacing, source, sink = unit.pacing, unit.inputs[0], unit.output %}
// Checks {{ top }} against the fixed model's outputs, with random stalls. Prints PASS, or stops with $fatal.
`timescale 1ns / 1ps
module bench;
  localparam integer INPUTS = {{ inputs }}, OUTPUTS = {{ outputs }};

  reg [{{ source.ports | sum("bits") - 1 }}:0] tb_inputs[0:INPUTS-1];
  reg [{{ sink.ports | sum("bits") - 1 }}:0] tb_expected[0:OUTPUTS-1];
  integer tb_accepted[0:INPUTS-1];
  integer tb_sent = 0, tb_got = 0, tb_cycle = 0, tb_moved = 0, tb_next = 0, tb_seed = 1, tb_i;
  reg tb_clk = 0, tb_offering = 0, tb_ready = 1, tb_valid, tb_was_valid = 0, tb_waiting;
  real tb_error;

{% for name, bits in drives.items() if name != unit.clock %}
  reg [{{ bits - 1 }}:0] {{ name | id }} = {{ quiet[name] | literal }};
{% endfor %}
{% for name, bits in reads.items() %}
  wire [{{ bits - 1 }}:0] {{ name | id }};
{% endfor %}

  {{ top }} dut (
{% for name in (drives | list) + (reads | list) %}
      .{{ name | id }}({{ "tb_clk" if name == unit.clock else name | id }}){{ "," if not loop.last }}
{% endfor %}
  );

  task tb_edge;
    begin
      tb_clk = 1;
      #5 tb_clk = 0;
    end
  endtask

  initial begin
    $readmemh("inputs.hex", tb_inputs);
    $readmemh("expected.hex", tb_expected);
    if (^tb_expected[OUTPUTS-1] === 1'bx) $fatal(1, "FAIL: run the bench in the folder that holds expected.hex");
{% if unit.reset %}
    {{ unit.reset.name | id }} = {{ unit.reset.level(True) }};
{% endif %}
    repeat ({{ unit.reset_cycles }}) #5 tb_edge;
{% if unit.reset %}
    {{ unit.reset.name | id }} = {{ unit.reset.level(False) }};
{% endif %}
    repeat ({{ unit.settle_cycles }}) #5 tb_edge;

    while (tb_got < OUTPUTS) begin
      tb_waiting = {{ "tb_sent > tb_got" if pacing.one_at_a_time else "0" }};
      if (!tb_offering && !tb_waiting && tb_sent < INPUTS && tb_cycle >= tb_next)
        tb_offering = {{ "1" if pacing.gapless else "$random(tb_seed) % 4 != 0" }};
      if (tb_offering) { {{- source.ports | reverse | map(attribute="name") | map("id") | join(", ") -}} } = tb_inputs[tb_sent];
{% if source.valid %}
      {{ source.valid.name | id }} = {{ "!" if source.valid.active_low }}(tb_offering{{ " || tb_waiting" if pacing.hold_valid }});
{% endif %}
{% if sink.ready %}
      tb_ready = $random(tb_seed) % 4 != 0;
      {{ sink.ready.name | id }} = {{ "!" if sink.ready.active_low }}tb_ready;
{% endif %}
      #5;
      if (tb_offering && {{ active(source.ready, "1") }}) begin
        tb_accepted[tb_sent] = tb_cycle;
        tb_sent = tb_sent + 1;
        tb_offering = 0;
        tb_moved = tb_cycle;
        tb_next = tb_cycle + {{ pacing.spacing }};
      end
      tb_valid = {{ active(sink.valid, "tb_got < tb_sent && tb_accepted[tb_got] + %s == tb_cycle" % unit.latency) }};
{% if pacing.one_at_a_time %}
      {tb_valid, tb_was_valid} = {tb_valid && !tb_was_valid && tb_waiting, tb_valid};
      if (tb_valid) tb_next = tb_cycle + {{ pacing.spacing }};
{% endif %}
      if (tb_valid && tb_ready) begin
{% set at = namespace(bit=0) %}
{% for port in sink.ports %}
{% set width, cast = port.format.width, "$signed" if port.format.signed else "$unsigned" %}
{% set got, want = "%s[tb_i*%d+:%d]" % (port.name | id, width, width), "tb_expected[tb_got][%d+tb_i*%d+:%d]" % (at.bit, width, width) %}
        for (tb_i = 0; tb_i < {{ port.count or 1 }}; tb_i = tb_i + 1) begin
{% if unit.tolerance is none or port.ends_frame %}
          if ({{ got }} !== {{ want }})
{% else %}
          // The tolerance in LSB, and a half more since the expected value is itself rounded.
          tb_error = 1.0 * {{ cast }}({{ got }}) - 1.0 * {{ cast }}({{ want }});
          if (^{{ got }} === 1'bx || tb_error ** 2 > {{ unit.tolerance / port.format.lsb + 0.5 }} ** 2)
{% endif %}
            $fatal(1, "FAIL: %s[%0d], transaction %0d: expected %h, got %h", {{ port.name | literal }}, tb_i, tb_got,
                   {{ want }}, {{ got }});
        end
{% set at.bit = at.bit + port.bits %}
{% endfor %}
        tb_got = tb_got + 1;
        tb_moved = tb_cycle;
      end
      if (tb_cycle - tb_moved > {{ unit.patience }}) $fatal(1, "FAIL: no answer after %0d outputs", tb_got);
      tb_cycle = tb_cycle + 1;
      tb_edge;
    end
    $display("PASS: %0d outputs", tb_got);
    $finish;
  end
endmodule
