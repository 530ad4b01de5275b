// {{ design.top }} with its parameters bound and its unused inputs tied off. Written by chaosrtl.
module {{ top }} (
{% for name, bits in (drives | items | list) + (reads | items | list) %}
    {{ "input " if name in drives else "output" }} wire {{ "[%d:0] " % (bits - 1) if bits > 1 }}{{ name | id }}{{ "," if not loop.last }}
{% endfor %}
);
{% if design.parameters %}
  {{ design.top | id }} #(
{% for name, value in design.parameters.items() %}
      .{{ name | id }}({{ value | literal }}){{ "," if not loop.last }}
{% endfor %}
  ) core (
{% else %}
  {{ design.top | id }} core (
{% endif %}
{% for name in (drives | list) + (reads | list) + (ties | list) %}
      .{{ name | id }}({{ ties[name] | literal if name in ties else name | id }}){{ "," if not loop.last }}
{% endfor %}
  );
endmodule
