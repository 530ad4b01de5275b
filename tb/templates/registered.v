// Puts a register on every port and needs three pins, so that routing times every path of a core of any width.
module chaosrtl_registered (input wire clk, input wire serial_in, output wire serial_out);
  reg  [{{ drives.values() | sum }}:0] inputs;
  reg  [{{ reads.values() | sum }}:0] captured, signature;
  wire [{{ reads.values() | sum - 1 }}:0] outputs;

  always @(posedge clk) begin
    // Mixed, so that no register here duplicates a pipeline register of the core.
    inputs <= {inputs, serial_in} ^ {inputs[0], inputs[{{ drives.values() | sum }}:1]};
    captured <= outputs;
    signature <= (signature << 1) ^ captured;
  end
  assign serial_out = signature[{{ reads.values() | sum }}];

  {{ top }} core (
{% if clock %}
      .{{ clock | id }}(clk),
{% endif %}
{% for ports, bus in ((drives, "inputs"), (reads, "outputs")) %}
{% set at = namespace(bit=0) %}
{% for name, bits in ports.items() %}
      .{{ name | id }}({{ bus }}[{{ at.bit }}+:{{ bits }}]){{ "," if not (loop.last and bus == "outputs") }}
{% set at.bit = at.bit + bits %}
{% endfor %}
{% endfor %}
  );
endmodule
