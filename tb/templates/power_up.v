{% if starts %}
  // Never assigned, so it is all zeros or all ones just when the bench asks for every register to start so.
  reg [31:0] chaosrtl_chance;
  initial if (chaosrtl_chance != 0 && ~chaosrtl_chance != 0) begin
{% for register, values in starts.items() %}
    case ($urandom % {{ 4 * values | length }})
{% for value in values %}
      {{ loop.index0 }}: {{ register }} = {{ value }} - ($urandom % 2 ? 0 : $urandom % 8);
{% endfor %}
      default: ;
    endcase
{% endfor %}
  end
{% endif %}
