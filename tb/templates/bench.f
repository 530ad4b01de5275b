{% for folder in bundle.include_dirs %}
+incdir+{{ folder }}
{% endfor %}
{% for folder in bundle.library_dirs %}
-y {{ folder }}
{% endfor %}
{% for define in bundle.defines %}
+define+{{ define }}
{% endfor %}
bench.v
{% for file in bundle.sources %}
{{ file }}
{% endfor %}
