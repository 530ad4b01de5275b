"""The tests of a regression, each a stream of scenarios, and the plan that sizes them before any of them runs."""
