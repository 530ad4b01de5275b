{% macro active(pin, absent="1'b1") %}{{ ("!" if pin.active_low else "") ~ (pin.name | id) if pin else absent }}{% endmacro %}
{% macro data(channel) %}{ {{- channel.ports | map(attribute="name") | map("id") | join(", ") -}} }{% endmacro %}

{# The design under free inputs, after a first reset. fv_live is high once that is over, outside any later reset. #}
{% macro harness(name, top, unit, drives, reads, outputs, fixed={}, more="") %}
module {{ name }} (
{% for port, bits in drives.items() if port not in fixed %}
    input wire [{{ bits - 1 }}:0] {{ ("fv_reset" if unit.reset and port == unit.reset.name else port) | id }},
{% endfor %}
{% if not unit.clock %}
    input wire fv_clock,
{% endif %}
    {{ outputs }}
);
{% if unit.clock %}
  wire fv_clock = {{ unit.clock | id }};
{% endif %}
{% for port, bits in reads.items() %}
  wire [{{ bits - 1 }}:0] {{ port | id }};
{% endfor %}
{% for port, value in fixed.items() %}
  wire [{{ drives[port] - 1 }}:0] {{ port | id }} = {{ value }};
{% endfor %}
{% set wait = unit.reset_cycles if unit.clock else 0 %}
  reg [{{ wait.bit_length() }}:0] fv_age = 0;
  always @(posedge fv_clock) if (fv_age < {{ wait }}) fv_age <= fv_age + 1;
  wire fv_live = fv_age >= {{ wait }}{{ " && !fv_reset" if unit.reset }};
{% if unit.reset %}
  wire {{ unit.reset.name | id }} = {{ "" if unit.reset.active_low else "!" }}fv_live;
{% endif %}

  {{ top }} dut ({{ more }}{% for port in (drives | list) + (reads | list) %}.{{ port | id }}({{ port | id }}){{ ", " if not loop.last }}{% endfor %});
{% endmacro %}
