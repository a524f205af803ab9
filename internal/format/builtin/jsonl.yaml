name: jsonl
description: Any JSON Lines, with nested keys flattened and types inferred
extends: keyed
parse: {syntax: json}
detect: {priority: -1}
