"""How secrets are found in text. `adapters.redaction.redactor` is the way in.

A finder takes text and gives the spans to hide. Text may be hostile, so no pattern may scan an
unbounded stretch and then fail, unless it cannot start again inside that stretch.
"""

Span = tuple[int, int]
