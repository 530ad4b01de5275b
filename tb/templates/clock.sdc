{% if unit.clock %}
create_clock -name clk -period {{ "%.3f" % (1000 / clock_mhz) }} [get_ports {{ unit.clock | tcl }}]
{% else %}
# The design has no clock.
{% endif %}
